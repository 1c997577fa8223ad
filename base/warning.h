/* What cordon dropped, hid, swapped or could not hold. Each is one line on stderr, unless --quiet
 * was given, and an item of the result's `warnings`. */
#pragma once

#include "base/text.h"

/* A repeat is ignored. */
void warning(const char *format, ...) PRINTF(1);
void warnings_set_quiet(bool is_quiet);
/* For a process that outlives the runs that it warns. */
void warnings_forget(void);
/* All of them so far, not yet redacted. */
Strings warnings_given(void);
