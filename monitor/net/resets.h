/* A connection to an address with no listener is refused by the kernel at once. Its reset is read
 * from a raw socket, only so that the attempt can be named in `denied`. */
#pragma once

#include "monitor/net/state.h"

bool resets_begin(Network *network);
void resets_finish(Network *network);
