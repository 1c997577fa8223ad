/* What the parts of the relay share during a run. */
#pragma once

#include "monitor/net/endpoint.h"
#include "monitor/net/interceptor.h"
#include "monitor/net/traffic.h"
#include "monitor/supervise/attempts.h"
#include "monitor/supervise/supervisor.h"
#include "monitor/workers/worker.h"
#include "policy/grant/egress.h"

typedef struct {
    char name[HOST_MAX_LENGTH + 1];
    Addresses addresses;
} Answered;

typedef struct Network {
    Supervisor *supervisor; /* NULL if the run needs none of this */
    const Grant *grant;
    Attempts *denied, used;
    Traffic traffic;
    Interceptor interceptor; /* set after network_begin, before the command starts */
    Worker socket_maker;
    Proxy proxy;
    Addresses proxy_addresses;
    uint32_t placeholders; /* given out so far */

    VEC(Answered) answered; /* what the resolver gave out, the oldest first */
    struct Resolver *resolver;
    VEC(struct Listener *) listeners;
    Watch resets[2];
    struct Connection *connections;
    size_t connection_count, connection_limit;
    bool is_brokered; /* there are no listeners; see brokered.h */
    bool is_closing, has_blamed_proxy;
} Network;
