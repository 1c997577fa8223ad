/* Reaching the other end of an accepted connection. If an address does not answer soon, the next
 * is tried beside it, and the first to answer wins. */
#pragma once

#include "monitor/net/relay.h"

/* These take over `client`, which is reset if no address answers. */
/* Where the proxy carries the route's host, its addresses are dialled instead. */
void dial_out(Network *network, int client, const Route *route, const Addresses *addresses);
void dial_in(Network *network, int client, const Addresses *addresses, unsigned port);
