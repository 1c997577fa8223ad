/* Reaching the other end of an accepted connection. If an address does not answer soon, the next
 * is tried beside it, and the first to answer wins. */
#pragma once

#include "monitor/net/relay.h"

typedef enum { DIAL_OUT, DIAL_IN } Direction;

/* Takes over `client`, which is reset if no address answers. */
void dial(Network *network, int client, Direction direction, const char *host,
          const Addresses *addresses, unsigned port);
