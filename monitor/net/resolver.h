/* The stub resolver. A granted name is looked up by the host's own resolver, on a thread, so that a
 * slow answer holds nothing else up. Any other name is never looked up. */
#pragma once

#include "monitor/net/state.h"

bool resolver_begin(Network *network);
