/* A connection to an address with no door is refused by the kernel at once. Its reset is read from
 * a raw socket, only so that the attempt can be named in `denied`. */
#pragma once

#include "monitor/net/network.h"

bool knocks_begin(Network *network);
void knocks_finish(Network *network);
