/* Where on the host a run without namespaces keeps its home and /tmp. */
#pragma once

#include "monitor/plan/sandbox.h"

/* A folder that is yet to be made, or NULL if there is no place for one. */
const char *scratch_choose_name(const Grant *grant);
/* Whether the rules cover a place where other runs may keep theirs. */
bool scratch_of_others_is_granted(const Sandbox *sandbox);
