/* A host list and `listen`, seen from the supervisor.
 *
 * In the sandbox every address is local, so nothing has a route out. The stub resolver (resolver.c)
 * answers for granted names and opens a listener (listeners.c) at each address that it gives out.
 * What comes through a listener is judged (outgoing.c, private_addresses.c), dialled from outside
 * (dial.c) and carried (relay.c). Anything else finds no listener, which is noticed in resets.c. */
#pragma once

#include "monitor/net/endpoint.h"
#include "monitor/supervise/attempts.h"
#include "monitor/supervise/supervisor.h"

typedef struct {
    char name[HOST_MAX_LENGTH + 1];
    Addresses addresses;
} Answered;

typedef struct Network {
    Supervisor *supervisor; /* NULL if the run needs none of this */
    const Grant *grant;
    Attempts *denied, used;
    int socket_factory; /* where init hands out sockets of its namespace */

    VEC(Answered) answered; /* what the resolver gave out, the oldest first */
    VEC(struct Listener *) listeners;
    Watch resets[2];
    struct Connection *connections;
    size_t connection_count, connection_limit;
    bool is_closing, has_blamed_proxy;
} Network;

/* Before the sandbox starts, once it has, and once it has ended. */
bool network_open(Network *network, Supervisor *supervisor, Attempts *denied);
bool network_begin(Network *network);
void network_finish(Network *network);
/* One line with the refused hosts and the key that would grant them. */
void network_say_refusals(const Attempts *denied);

/* For the files named above. First, from answers.c. */
void network_remember(Network *network, const char *name, const Addresses *addresses);
/* The latest answer with this address whose name is granted on `port` (0 for any). */
const Answered *network_answer_with(const Network *network, const Address *address, unsigned port);

/* From denials.c. */
void network_deny(Network *network, const char *host, unsigned port, const char *key,
                  const char *reason);
void network_deny_unlisted(Network *network, const char *host, unsigned port);
/* Whether the caller reaches the web through a proxy, which cordon does not use. Behind one, the
 * host's resolver and a direct connection may give nothing but silence. */
bool network_has_proxy(void);
enum { PATIENCE_BEHIND_PROXY_MS = 4000 };
void network_blame_proxy(Network *network, const char *host);
