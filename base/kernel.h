#pragma once

#include <stdbool.h>

enum { MOST_PIDS = 4 << 20 }; /* PID_MAX_LIMIT */

/* For behaviour that cannot be probed without harm. */
bool kernel_is_at_least(long major, long minor);
