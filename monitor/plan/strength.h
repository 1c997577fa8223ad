/* What this host can hold of a grant. */
#pragma once

#include "monitor/plan/sandbox.h"

/* Fails where the grant cannot be held, and otherwise lists what is weaker than it could be. */
bool strength_assess(Sandbox *sandbox);
