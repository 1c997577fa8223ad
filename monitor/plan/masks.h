/* Finding what must be held back inside the granted paths. */
#pragma once

#include "monitor/plan/plan.h"

/* Creates those of cordon's own folders that the command could otherwise create first. */
bool masks_make_own_folders(const Grant *grant);
Masks masks_find(const Grant *grant, Lookups *lookups);
/* After a run: the matches of `protect` that were not there before it. */
Strings masks_find_appeared(const Grant *grant, const Masks *masks);
