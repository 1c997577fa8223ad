/* Choosing between namespaces and Landlock alone. */
#pragma once

#include "monitor/run/run.h"

/* Returns once the sandbox is ready, having said what they do not hold. */
bool backend_start(Run *run);
