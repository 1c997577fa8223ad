/* Staged changes in version 1 of the format. Its commit removed the old files and then renamed the
 * drafts over them, and could not be undone. */
#pragma once

#include "monitor/staging/journal.h"

/* Removes the drafts of an interrupted commit, and leaves in the list what is still to be done.
 * The stored list is not changed, so this can be repeated. */
bool migrate_journal(Journal *journal);
