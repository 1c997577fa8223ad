/* The sandbox's own root, as a list of steps for sandbox/mounts.c. */
#pragma once

#include "monitor/plan/sandbox.h"

/* Also sets the scratch folder, the home, tmp and the working folder. */
bool plan_root(Sandbox *sandbox);
