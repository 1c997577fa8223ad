/* Carries out the plan where Landlock confines alone. */
#pragma once

#include "sandbox/confinement.h"

/* Makes the scratch folder and fills in the ruleset. */
bool host_rules_add(Confinement *state);
