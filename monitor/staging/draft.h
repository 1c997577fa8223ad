/* Making the new objects of a commit, under their draft names. These report through errno. */
#pragma once

#include "monitor/staging/swap.h"

/* Up to this many changes are flushed to disk one by one, and more by file system. */
enum { FEW_CHANGES = 32 };

/* Records each object in its change's `draft`. A folder stays open to its owner for now. */
bool draft_write(Swap *swap);
/* For a draft that has never been swapped in. */
bool draft_remove(Swap *swap);
