/* Applying staged changes, all or none.
 *
 * First everything new is written as a draft beside its destination, which is all that needs
 * space and can be undone. Then the old is removed and the drafts are renamed into place, in steps
 * that can each be repeated, so that an interrupted commit is finished by the next. */
#pragma once

#include "launcher/workspace/journal.h"

/* Fails with 126, having changed nothing, if a change is forbidden or its file changed outside. */
bool commit_apply(Journal *journal);
bool commit_discard(Journal *journal);
