#pragma once

#include "monitor/plan/sandbox.h"

/* The versions that brought what cordon uses. */
enum {
    LANDLOCK_ABI_REFER = 2,      /* Linux 5.19 */
    LANDLOCK_ABI_TRUNCATE = 3,   /* 6.2 */
    LANDLOCK_ABI_IOCTL = 5,      /* 6.10 */
    LANDLOCK_ABI_SCOPES = 6,     /* 6.12 */
    LANDLOCK_ABI_UNIX_PATHS = 9, /* 7.1 */
};

/* 0 if the kernel has no Landlock. */
int landlock_abi(void);

/* These three do nothing where Landlock is not used. */
bool landlock_begin(Sandbox *sandbox);
/* Allows `ops` at and below the file or folder `fd`. Reports through errno. */
bool landlock_allow(const Sandbox *sandbox, int fd, unsigned ops);
bool landlock_enforce(Sandbox *sandbox);
/* Lets this process signal only its descendants, where the kernel can. */
bool landlock_fence_signals(Sandbox *sandbox);
