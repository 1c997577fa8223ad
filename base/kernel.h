#pragma once

#include <stdbool.h>

/* For behaviour that cannot be probed without harm. */
bool kernel_is_at_least(long major, long minor);
