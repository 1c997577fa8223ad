/* Where `defers_filters` is set, the command must not inherit init's lists, or the calls that they
 * refuse could not be traced. Each of the two processes loads them once it has forked. */
#pragma once

#include "sandbox/confinement.h"

bool filters_install_unless_deferred(Confinement *state);
/* Does nothing in a process whose tracing filter stands in for the lists. */
bool filters_install_if_deferred(Confinement *state);
