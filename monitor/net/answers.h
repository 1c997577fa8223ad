/* What the resolver gave out. A connection carries only an address; this tells its name. */
#pragma once

#include "monitor/net/state.h"

void network_remember(Network *network, const char *name, const Addresses *addresses);
/* The latest answer with this address whose name is granted on `port` (0 for any). One whose name
 * is intercepted comes first, so that stating no name is no way around that. */
const Answered *network_answer_with(const Network *network, const Address *address, unsigned port);
/* Whether that address was given out for `name`, which is granted on that port. */
bool network_gave(const Network *network, const char *name, Endpoint endpoint);
bool network_intercepts(const Network *network, const char *host, unsigned port);
/* For `learn`. */
void network_note_use(Network *network, const char *host, unsigned port);
