/* Carries out the plan where Landlock confines alone. */
#pragma once

#include "monitor/plan/sandbox.h"

/* Makes the scratch folder and fills in the ruleset. */
bool host_rules_add(Sandbox *sandbox);
/* Removes the scratch folder, if this back end made one. Reports through errno. */
bool host_rules_remove_scratch(const Sandbox *sandbox);
