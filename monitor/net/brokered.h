/* The relay and the resolver for a sandbox with no network namespace. In place of listeners, the
 * broker brings each connection and query here. It is trusted no more than the command. */
#pragma once

#include "monitor/net/state.h"

bool brokered_begin(Network *network);
/* Lets through the connections that are still on their way. */
void brokered_finish(void);
