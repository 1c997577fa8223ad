/* Which connections go through the ceiling's `proxy`. Their names are never looked up here: each
 * gets a placeholder address, by which the connection is known again. */
#pragma once

#include "monitor/net/state.h"

/* Finds the proxy's own addresses, if the run has one. */
bool proxy_begin(Network *network);
/* With a port of 0: whether it does on every port. */
bool proxy_carries(const Network *network, const char *host, unsigned port);
/* For a name that it carries. */
Addresses proxy_placeholder(Network *network, const char *name);
