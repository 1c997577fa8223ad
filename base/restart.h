/* A signal can end a trapped call with EINTR, which the call would otherwise never return, unless
 * its handler has SA_RESTART. Some shells, and Ruby, catch SIGCHLD without it, so the end of a
 * background job would make `test -f` give the wrong answer. Their handler is given that flag. */
#pragma once

#include <linux/seccomp.h>
#include <stdint.h>

/* The start of the kernel's struct sigaction. */
typedef struct {
    uint64_t handler, flags;
} KernelAction;

/* `notice` is an rt_sigaction for SIGCHLD that has not been answered yet. */
void restart_after_child(int listener, const struct seccomp_notif *notice);
