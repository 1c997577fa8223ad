/* Comparing staged changes with the user's files as they are now. */
#pragma once

#include "monitor/staging/journal.h"

/* Leaves out what another program has already done just the same: a folder that is to be made and
 * is there, or a name that is to be removed and is gone. Returns whether the list has changed. */
bool conflicts_rebase(Journal *journal);
/* Says each change that is forbidden or in conflict, and then fails with 126. Fills the
 * journal's `digests`. */
bool conflicts_check(Journal *journal);
/* The same for one conflict that showed later. */
bool conflicts_refuse(const Journal *journal, const Change *change, const char *reason);
