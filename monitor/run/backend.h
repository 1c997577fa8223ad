/* Choosing between namespaces and Landlock alone. */
#pragma once

#include "monitor/run/run.h"

/* Returns once the walls are up, having said what they do not hold. */
bool backend_start(Launch *launch);
