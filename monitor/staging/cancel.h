/* Stopping a commit from a handler of base/interrupt.h, which the commit polls between steps. */
#pragma once

#include <stdbool.h>

/* The commit under way, and any later one, stops at its next step, rolls back and fails with the
 * changes still staged. One that is past the point of no return finishes. */
void commit_cancel(void);
/* Polls for interrupts. Once cancelled, it records that as the error and fails with ECANCELED. */
bool commit_may_go_on(void);
/* The same after a short sleep, between two tries for a lock. */
bool commit_may_wait(void);
