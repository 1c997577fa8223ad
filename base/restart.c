#include "base/restart.h"

#include <limits.h>
#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/listener.h"
#include "base/processes.h"
#include "base/text.h"

/* Any other may count on that signal to end a wait. A version may follow the name. */
static bool is_known(pid_t thread)
{
    static const char *const programs[] = {"dash", "busybox", "zsh", "ruby"};
    char path[PATH_MAX];
    const char *program = process_program(thread, path);
    for (size_t i = 0; i < COUNT(programs); i++)
        if (text_starts(program, programs[i]))
            return true;
    return false;
}

void restart_after_child(int listener, const struct seccomp_notif *notice)
{
    pid_t thread = (pid_t)notice->pid;
    KernelAction action;
    struct iovec ours = {&action, sizeof action};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    struct iovec theirs = {(void *)notice->data.args[1], sizeof action};
    /* While the call waits, its process id cannot have passed to another process. */
    if (!theirs.iov_base || !is_known(thread) ||
        process_vm_readv(thread, &ours, 1, &theirs, 1, 0) != sizeof action ||
        action.handler <= (uintptr_t)SIG_IGN || !listener_is_waiting(listener, notice->id))
        return;
    action.flags |= SA_RESTART;
    process_vm_writev(thread, &ours, 1, &theirs, 1, 0); /* or the program does without */
}
