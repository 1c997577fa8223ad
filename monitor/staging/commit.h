/* Applying staged changes, all or none, while other programs are at work on the same files.
 *
 * Everything new is first written as a draft, which is all that needs space. Each draft is then
 * swapped in, and what it displaced is checked. Up to there the commit can be undone, and it is if
 * anything was changed outside, or by the next commit or discard if it was interrupted. */
#pragma once

#include "monitor/staging/cancel.h"
#include "monitor/staging/journal.h"

/* Fails with 126, having changed nothing, if a change is forbidden or its file changed outside. */
bool commit_apply(Journal *journal);
bool commit_discard(Journal *journal);
