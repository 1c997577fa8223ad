/* Finds the skill that a command belongs to, also behind wrappers. */
#pragma once

#include "policy/grant/grant.h"

/* Sets the grant's `call`, `inner` and `skill` from its `command`. */
bool discover_skill(Grant *grant, const Request *request);
