#include "monitor/trace/restart.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "base/fd.h"
#include "monitor/trace/calls.h"

/* The start of the kernel's struct sigaction. */
typedef struct {
    uint64_t handler, flags;
} Action;

void restart_after_child(int listener, const struct seccomp_notif *notice)
{
    off_t address = (off_t)notice->data.args[1];
    char path[64];
    Action action;
    if (!address || !(call_is_from(notice, "dash") || call_is_from(notice, "busybox")))
        return;
    snprintf(path, sizeof path, "/proc/%u/mem", notice->pid);
    AUTO_FD memory = open(path, O_RDWR | O_CLOEXEC);
    /* While the call waits, its process id cannot have passed to another process. */
    if (memory < 0 || ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &notice->id) < 0 ||
        pread(memory, &action, sizeof action, address) != sizeof action ||
        action.handler <= (uintptr_t)SIG_IGN)
        return;
    action.flags |= SA_RESTART;
    if (pwrite(memory, &action, sizeof action, address) < 0)
        return; /* the shell does without */
}
