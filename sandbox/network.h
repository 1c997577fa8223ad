/* Links, addresses and routes in the sandbox's own network namespace. */
#pragma once

#include "sandbox/confinement.h"

bool network_raise_loopback(Confinement *state);
/* A socket belongs to the namespace that it was made in, so the monitor gets its first from here.
 */
bool network_share_sockets(Confinement *state);
