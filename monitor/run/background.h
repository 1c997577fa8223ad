/* Going on without the caller. */
#pragma once

#include "monitor/staging/journal.h"

/* How long work that must not be dropped may keep an interrupted caller waiting. */
enum { BACKGROUND_AFTER_MS = 350 };

/* Forks. The copy gets true once the original has exited; it holds the journal's store locked, and
 * undoes any commit that still can be. The original gets false, and must exit. If there can be no
 * copy, the original gets true and goes on itself. */
bool background_take_over(const Journal *journal);
/* Commits or discards. After a signal, it leaves the rest to such a copy, and exits. */
bool settle_interruptibly(bool (*action)(Journal *journal), Journal *journal);
