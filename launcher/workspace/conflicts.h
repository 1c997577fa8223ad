/* Whether the user's files are still as the staged run found them. */
#pragma once

#include "launcher/workspace/journal.h"

/* Says each change that is forbidden or in conflict, and then fails with 126. */
bool conflicts_check(const Journal *journal);
/* The same for one change of an interrupted commit, whose old file may be gone already. */
bool conflicts_check_remaining(const Change *change);
