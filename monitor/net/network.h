/* A host list and `listen`, seen from the monitor.
 *
 * In the sandbox every address is local, so nothing has a route out. The stub resolver (resolver.c)
 * answers for granted names and opens a listener (listeners.c) at each address that it gives out.
 * What comes through a listener is judged (outgoing.c, private_addresses.c), dialled from outside
 * (dial.c) and carried (relay.c). Anything else finds no listener, which is noticed in resets.c. */
#pragma once

#include "monitor/net/state.h"

/* Fails where network_begin would, for a port of `listen` that is taken. */
bool network_check_ports(const Sandbox *sandbox);
/* Once the sandbox is ready, and once it has ended. */
bool network_begin(Network *network, Supervisor *supervisor, Attempts *denied);
void network_finish(Network *network);
