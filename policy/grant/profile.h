/* --profile: a starting point that flags add to, and that a chosen ceiling clamps. */
#pragma once

#include "policy/grant/grant.h"

/* Works out `allowed` anew. `start` becomes the profile with the flags, before any clamping. */
bool profile_apply(Grant *grant, const Policy *flags, Policy *start);
/* Those of the profile's secrets that have a value. */
Entries profile_secrets(const Grant *grant);
