/* What can be reached besides what was granted: the system's folders and the skill's. */
#pragma once

#include "policy/grant/grant.h"

/* Sets `view`, `unasked` and `tool_view`. */
void view_compose(Grant *grant);
/* Whether there is a visible path or a granted socket behind one of the grant's links. */
bool view_leads_to(const Grant *grant, const Link *link);
