/* Taking only some of the staged changes. */
#pragma once

#include "monitor/staging/journal.h"

/* Leaves in `changes` those at or below the paths, which start at the workspace, with the new
 * folders that they need. The rest is `held`. Fails if a path has no change. */
bool choose_changes(Journal *journal, Strings paths);
/* Appends the parts of the stored diff that show the journal's `changes`. Reports through errno. */
bool choose_diff(const Journal *journal, Buffer *patch);
