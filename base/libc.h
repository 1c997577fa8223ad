/* What glibc has and musl lacks. The Makefile includes this in every file. */
#pragma once

#include <features.h>

#ifndef __GLIBC__

/* musl's macros and prototypes mix signed and unsigned where glibc's do not. */
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wsign-compare"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ACCESSPERMS 0777
#define ALLPERMS 07777
#define DEFFILEMODE 0666

#define TEMP_FAILURE_RETRY(call)                 \
    ({                                           \
        long retried;                            \
        do                                       \
            retried = (long)(call);              \
        while (retried == -1 && errno == EINTR); \
        retried;                                 \
    })

#ifndef STATX_TYPE
#include <linux/stat.h>
#define statx(...) (int)syscall(SYS_statx, __VA_ARGS__)
#endif

#ifndef RENAME_EXCHANGE
#define RENAME_NOREPLACE 1
#define RENAME_EXCHANGE 2
#define renameat2(...) (int)syscall(SYS_renameat2, __VA_ARGS__)
#endif

#define __clone clone

#undef getdents64
#undef dirent64
#define getdents64(...) syscall(SYS_getdents64, __VA_ARGS__)
#define dirent64 dirent

#endif
