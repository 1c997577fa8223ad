/* The names of system calls, also of those that are newer than libseccomp. */
#pragma once

#include <stdbool.h>

/* Linux 6.6, which is newer than the headers of the oldest supported distributions. */
enum { SYSCALL_FCHMODAT2 = 452 };

/* On any architecture. */
bool syscall_is_known(const char *name);
/* Negative for a call that this architecture lacks. */
int syscall_number(const char *name);
/* In the arena; the number itself if it has no name. */
const char *syscall_name(int number);
/* What deny_syscalls answers. Callers of clone3 and openat2 fall back only on ENOSYS. */
int syscall_denial_errno(int number);
