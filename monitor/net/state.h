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
    /* For a relay that serves several commands: which one is at the other end of an accepted
     * socket, or sent a datagram to it. `sender` is the one being served just now, or 0. */
    uint64_t (*identify)(int socket, const SocketAddress *datagram_from), sender;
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
