/* Whether a run with Landlock alone can have a broker. */
#pragma once

#include "monitor/plan/sandbox.h"

/* Why it cannot, or NULL. */
const char *brokering_obstacle(const Sandbox *sandbox);
