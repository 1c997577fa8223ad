/* Commits on the same paths take turns. The lock lies in the state folder, because programs lock
 * the user's own folders for themselves. */
#pragma once

#include "monitor/writes/change.h"

/* Returns a descriptor that holds the turn until it is closed, or -1. */
int commit_lock_take(Changes changes);
