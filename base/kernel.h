#pragma once

#include <stdbool.h>

enum { MOST_PIDS = 4 << 20 }; /* PID_MAX_LIMIT */

/* For behaviour that cannot be probed without harm. */
bool kernel_is_at_least(long major, long minor);

/* The versions of Landlock that brought what cordon uses. */
enum {
    LANDLOCK_ABI_REFER = 2,      /* Linux 5.19 */
    LANDLOCK_ABI_TRUNCATE = 3,   /* 6.2 */
    LANDLOCK_ABI_TCP = 4,        /* 6.7 */
    LANDLOCK_ABI_IOCTL = 5,      /* 6.10 */
    LANDLOCK_ABI_SCOPES = 6,     /* 6.12 */
    LANDLOCK_ABI_UNIX_PATHS = 9, /* 7.1 */
};

/* 0 if the kernel has no Landlock. */
int landlock_abi(void);
