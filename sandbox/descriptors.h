/* The descriptors that the command gets from the caller. */
#pragma once

#include "monitor/plan/sandbox.h"

/* 0 to 2, and those of --keep-fd. */
Descriptors descriptors_inherited(const Sandbox *sandbox);
/* /proc/self/fd reopens a file with any access that its mode allows. Where Landlock cannot stop
 * that, a file that is open for reading is swapped for the same file on a read-only mount. */
bool descriptors_keep_read_only(Sandbox *sandbox);
bool descriptors_close_others(Sandbox *sandbox);
