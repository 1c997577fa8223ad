/* Each step needs something that a later one takes away. */
#include "sandbox/setup.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/fd.h"
#include "base/tree.h"
#include "broker/system_v.h"
#include "sandbox/attributes.h"
#include "sandbox/brokering.h"
#include "sandbox/deferred_filters.h"
#include "sandbox/denied_syscalls.h"
#include "sandbox/descriptors.h"
#include "sandbox/host_rules.h"
#include "sandbox/landlock.h"
#include "sandbox/mounts.h"
#include "sandbox/network.h"
#include "sandbox/privileges.h"
#include "sandbox/resources.h"
#include "sandbox/seccomp.h"

typedef struct {
    const char *purpose;
    bool (*take)(Confinement *state);
    Barrier barrier; /* a host that refuses namespaces may only say so here */
} SetupStep;

/* The channel closing is what tells of the monitor's death. This covers a stopped PID 1. */
static bool act_as_pid_1(Confinement *state)
{
    state->reaches_only_sandbox = true;
    return (getpid() == 1 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0) || fail_errno("prctl");
}

static bool adopt_orphans(Confinement *)
{
    return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 || fail_errno("prctl");
}

/* The monitor reads what was left there, and then hangs up; or it has died. */
static void remove_scratch(Confinement *state)
{
    system_v_remove_all();
    fd_close_others(&state->channel, 1); /* a lack of descriptors may be why the run failed */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){state->channel, POLLRDHUP}, 1, -1));
    tree_remove_path(state->spec->scratch);
}

enum { MOST_STEPS = 20 };

/* clang-format off */
static const struct {
    SetupStep by_init[MOST_STEPS], by_broker[MOST_STEPS], by_command[MOST_STEPS];
    void (*take_down)(Confinement *state);
} setups[SETUP_KINDS] = {
    [SETUP_NAMESPACES] = {
        .by_init = {
            {"tie the sandbox to cordon", act_as_pid_1},
            {"map the user and group", privileges_map_ids, BARRIER_ID_MAP},
            {"join the cgroup", resources_join_cgroup},
            {"bound the number of processes", resources_bound_processes},
            {"enter the other namespaces", resources_unshare, BARRIER_CLONE},
            {"make the mounts private", mounts_make_private, BARRIER_MOUNT},
            {"bring up the loopback", network_raise_loopback},
            {"open the relay's sockets", network_share_sockets},
            {"keep inputs read-only", descriptors_keep_read_only},
            {"start the Landlock rules", landlock_begin},
            {"build the file system", mounts_build_root},
            {"drop capabilities", privileges_drop},
            {"set no_new_privs", privileges_forbid_gaining},
            {"enter the working folder", mounts_enter_cwd},
            {"hide PID 1", privileges_hide_self},
            {"enforce Landlock", landlock_enforce},
            {"close descriptors", descriptors_close_others},
            {"filter system calls", filters_install_unless_deferred},
        },
        .by_command = {
            {"trace the command", seccomp_start_tracing},
            {"filter changes of mode and owner", attributes_filter},
            {"filter system calls", filters_install_if_deferred},
            {"apply deny_syscalls", denied_syscalls_install},
        },
    },
    /* Init stays outside, to end what the command leaves running and to remove the scratch folder. */
    [SETUP_LANDLOCK_ONLY] = {
        .by_init = {
            {"tie the sandbox to cordon", adopt_orphans},
            {"set no_new_privs", privileges_forbid_gaining},
            {"start the Landlock rules", landlock_begin},
            {"add the Landlock rules", host_rules_add},
            {"fence signals", landlock_fence_signals},
        },
        .by_command = {
            {"join the cgroup", resources_join_cgroup},
            {"enter the working folder", mounts_enter_cwd},
            {"drop capabilities", privileges_drop},
            {"enforce Landlock", landlock_enforce},
            {"close descriptors", descriptors_close_others},
            {"filter system calls", seccomp_install_lists},
            {"shield init", denied_syscalls_shield_parent},
            {"trace the command", seccomp_start_tracing},
            {"apply deny_syscalls", denied_syscalls_install},
        },
        .take_down = remove_scratch,
    },
    /* Keeps a session's network namespace, and is never given a command. */
    [SETUP_NETWORK_ONLY] = {
        .by_init = {
            {"tie the sandbox to cordon", act_as_pid_1},
            {"map the user and group", privileges_map_ids},
            {"enter the other namespaces", resources_unshare},
            {"bring up the loopback", network_raise_loopback},
            {"open the relay's sockets", network_share_sockets},
            {"drop capabilities", privileges_drop},
            {"close descriptors", descriptors_close_others},
        },
    },
    /* The same, but the broker takes on the grant first, and the command inherits it. */
    [SETUP_BROKERED] = {
        .by_init = {
            {"tie the sandbox to cordon", adopt_orphans},
            {"set no_new_privs", privileges_forbid_gaining},
            {"start the Landlock rules", landlock_begin},
            {"add the Landlock rules", host_rules_add},
            {"fence signals", landlock_fence_signals},
            {"open the broker's line", brokering_open_line},
        },
        .by_broker = {
            {"tie the command to the broker", adopt_orphans},
            {"join the cgroup", resources_join_cgroup},
            {"enter the working folder", mounts_enter_cwd},
            {"drop capabilities", privileges_drop},
            {"enforce Landlock", landlock_enforce},
        },
        .by_command = {
            {"fence off the broker", landlock_fence_off_broker},
            {"close descriptors", descriptors_close_others},
            {"filter system calls", filters_install_unless_deferred},
            {"shield init", denied_syscalls_shield_parent},
            {"hand calls to the broker", brokering_trap_calls},
            {"apply deny_syscalls", denied_syscalls_install},
        },
        .take_down = remove_scratch,
    },
    [SETUP_NONE] = {
        .by_init = {{"tie the sandbox to cordon", adopt_orphans}},
        .by_command = {
            {"join the cgroup", resources_join_cgroup},
            {"enter the working folder", mounts_enter_cwd},
            {"trace the command", seccomp_start_tracing},
        },
    },
};
/* clang-format on */

static bool take_all(const SetupStep steps[MOST_STEPS], Confinement *state)
{
    for (const SetupStep *step = steps; step < steps + MOST_STEPS && step->take; step++) {
        if (step->take(state))
            continue;
        if (step->barrier)
            state->symptom = (HostSymptom){step->barrier, errno};
        return fail_in("cannot %s", step->purpose);
    }
    return true;
}

bool setup_sandbox(Confinement *state)
{
    return take_all(setups[state->spec->setup].by_init, state);
}

static bool setup_broker(Confinement *state)
{
    return take_all(setups[state->spec->setup].by_broker, state);
}

pid_t setup_fork(Confinement *state)
{
    return setups[state->spec->setup].by_broker->take ? brokering_fork(state, setup_broker)
                                                      : fork();
}

bool setup_command(Confinement *state)
{
    return take_all(setups[state->spec->setup].by_command, state);
}

void setup_take_down(Confinement *state)
{
    if (setups[state->spec->setup].take_down)
        setups[state->spec->setup].take_down(state);
}
