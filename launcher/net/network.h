/* A host list and `listen`, seen from the supervisor.
 *
 * In the sandbox every address is local, so nothing has a route out. The stub resolver (resolver.c)
 * answers for granted names and opens a door (doors.c) at each address that it gives out. What
 * comes through a door is judged (network.c, guard.c), dialled from outside (dial.c) and carried
 * (relay.c). Anything else finds no listener, which is noticed in knocks.c. */
#pragma once

#include "launcher/net/endpoint.h"
#include "launcher/supervise/attempts.h"
#include "launcher/supervise/supervisor.h"

typedef struct {
    char name[HOST_MAX_LENGTH + 1];
    Addresses addresses;
} Answered;

typedef struct Network {
    Supervisor *supervisor; /* NULL if the run needs none of this */
    const Grant *grant;
    Attempts *denied, used;
    int workshop; /* where the sandbox's first process hands out sockets of its namespace */

    VEC(Answered) answered; /* what the resolver gave out; a ring once it is full */
    size_t answers_given;
    VEC(struct Door *) doors;
    Watch knocks[2];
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

/* For the files named above. */
void network_deny(Network *network, const char *host, unsigned port, const char *key,
                  const char *reason);
void network_deny_unlisted(Network *network, const char *host, unsigned port);
/* Keeps the addresses that the guard lets `name` lead to, and opens their doors. */
void network_admit(Network *network, const char *name, Addresses *addresses);
/* The latest answer that held this address; with a `port`, only for a name that is granted on it.
 */
const Answered *network_answer_with(const Network *network, const Address *address, unsigned port);
/* Whether the caller reaches the web through a proxy, which cordon does not use. */
bool network_has_proxy(void);
void network_blame_proxy(Network *network, const char *host);
