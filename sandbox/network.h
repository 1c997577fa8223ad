/* Links, addresses and routes in the sandbox's own network namespace. */
#pragma once

#include "sandbox/confinement.h"

bool network_raise_loopback(Confinement *state);
/* For the relay: makes every address a local one, so that a listener here can stand for any host.
 */
bool network_route_all_to_loopback(Confinement *state);
/* A socket belongs to the namespace that it was made in, so the monitor gets its first from here.
 */
bool network_share_sockets(Confinement *state);
