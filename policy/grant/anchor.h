/* Turns the written paths of a policy into real ones, and drops those that cannot be granted. */
#pragma once

#include "policy/grant/grant.h"

/* For a ceiling, or the flags. */
void anchor_operator_paths(Grant *grant, Policy *policy, bool is_ceiling);
void anchor_declared_paths(Grant *grant, Policy *declaration);
