#include "sandbox/resources.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/fd.h"
#include "base/kernel.h"

/* Numbers below the first are not given out again once it has been passed. */
enum { FIRST_REUSED_PID = 300 };

bool resources_join_cgroup(Confinement *state)
{
    return state->cgroup < 0 || write_all(state->cgroup, "0", 1) || fail_errno("cgroup.procs");
}

bool resources_unshare(Confinement *state)
{
    bool has_network = state->spec->has_host_network || state->spec->joins_network;
    return unshare(CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWUTS |
                   (has_network ? 0 : CLONE_NEWNET)) == 0 ||
           fail_errno("unshare");
}

/* RLIMIT_NPROC does not bind root, but running out of process numbers does. */
static bool bound_numbers(int64_t pids)
{
    /* Before Linux 6.14 there is only the host's pid_max, which must not be written. */
    if (getpid() != 1 || !kernel_is_at_least(6, 14))
        return true; /* the monitor's watch holds it alone */
    if (access("/proc/sys/kernel/ns_last_pid", W_OK) < 0)
        return errno == ENOENT || errno == EACCES || errno == EROFS || fail_errno("ns_last_pid");
    return (write_setting(AT_FDCWD, "/proc/sys/kernel/ns_last_pid",
                          text_format("%d", FIRST_REUSED_PID)) &&
            write_setting(AT_FDCWD, "/proc/sys/kernel/pid_max",
                          text_format("%" PRId64, FIRST_REUSED_PID + pids))) ||
           fail_errno("pid_max");
}

bool resources_bound_processes(Confinement *state)
{
    int64_t pids = state->spec->pids;
    struct rlimit limit;
    if (state->cgroup >= 0 || pids >= MOST_PIDS - FIRST_REUSED_PID)
        return true;
    if (getrlimit(RLIMIT_NPROC, &limit) < 0)
        return fail_errno("getrlimit");
    /* It counts within the user namespace, where one process is cordon's. */
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, (rlim_t)pids + 1);
    if (setrlimit(RLIMIT_NPROC, &limit) < 0)
        return fail_errno("setrlimit");
    return state->spec->outer_uid != 0 || bound_numbers(pids);
}
