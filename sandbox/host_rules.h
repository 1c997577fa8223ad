/* Carries out the plan where Landlock confines alone. */
#pragma once

#include "monitor/plan/sandbox.h"

/* Makes the scratch folder and fills in the ruleset. */
bool alone_carry_out(Sandbox *sandbox);
/* Removes the scratch folder, if this back end made one. Reports through errno. */
bool alone_tidy_up(const Sandbox *sandbox);
