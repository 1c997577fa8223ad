/* Keeps a confined command from changing what would widen a later run. */
#pragma once

#include "policy/grant/grant.h"

/* Finds those paths, and takes them out of the granted rules. */
void guards_apply(Grant *grant);
