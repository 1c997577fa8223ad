/* What can be reached besides what was granted: the system's folders and the skill's. */
#pragma once

#include "policy/grant/grant.h"

/* Sets `view`, `unasked` and `tool_view`. */
void view_compose(Grant *grant);
