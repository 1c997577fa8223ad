/* The descriptors that the command gets from the caller. */
#pragma once

#include "sandbox/confinement.h"

/* 0 to 2, and those of --keep-fd. */
Descriptors descriptors_inherited(const Confinement *state);
/* /proc/self/fd reopens a file with any access that its mode allows. Where Landlock cannot stop
 * that, a file that is open for reading is swapped for the same file on a read-only mount. */
bool descriptors_keep_read_only(Confinement *state);
bool descriptors_close_others(Confinement *state);
