#include "monitor/plan/brokering.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/confine.h"
#include "base/fd.h"
#include "base/kernel.h"

/* As an exit status: 0, or the errno. */
static int try_listening(void)
{
    static const struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    char byte = 0;
    struct iovec place = {&byte, 1};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                   confine_load_filter(&(Filter){&allow, 1}, SECCOMP_FILTER_FLAG_NEW_LISTENER) >=
                       0 &&
                   process_vm_readv(getpid(), &place, 1, &place, 1, 0) == 1
               ? 0
               : errno;
}

/* Only trying tells, and a filter cannot be taken off again. A child that could not be started is
 * no obstacle: the run then fails, or has its broker. */
static const char *obstacle_in_outer_filter(void)
{
    int status = 0;
    if (prctl(PR_GET_SECCOMP) == 0)
        return NULL;
    pid_t child = fork();
    if (child == 0)
        _exit(try_listening());
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status == 0)
        return NULL;
    return WIFEXITED(status) && WEXITSTATUS(status) == EBUSY
               ? "something around cordon already listens to its system calls"
               : "a seccomp filter around cordon forbids it";
}

const char *brokering_obstacle(const Sandbox *sandbox)
{
    const char *yama = read_small_file(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope");
    if (sandbox->spec.landlock_abi < LANDLOCK_ABI_TCP)
        return "it takes Linux 6.7";
    if (yama && *yama >= '2')
        return "kernel.yama.ptrace_scope is above 1";
    return obstacle_in_outer_filter();
}
