/* A socket belongs to the namespace that it was made in, so init makes them
 * and the supervisor does the rest. */
#pragma once

#include "monitor/plan/sandbox.h"

/* In the sandbox: sends the two raw sockets of resets.c, which take a capability. */
bool socket_factory_open(Sandbox *sandbox);
/* In the sandbox: answers one request. False once the supervisor has gone. */
bool socket_factory_serve(int socket_factory);

/* In the supervisor. These give -1, with errno set, if there is no socket. */
int socket_factory_collect(int socket_factory);
int socket_factory_order(int socket_factory, int family, int type);
