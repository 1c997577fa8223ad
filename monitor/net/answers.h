/* What the resolver gave out. A connection carries only an address; this tells its name. */
#pragma once

#include "monitor/net/state.h"

void network_remember(Network *network, const char *name, const Addresses *addresses);
/* The latest answer with this address whose name is granted on `port` (0 for any). */
const Answered *network_answer_with(const Network *network, const Address *address, unsigned port);
