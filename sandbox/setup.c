/* The order of confinement. Each step needs something that a later one takes away, and the command
 * runs only if every one succeeds. */
#include "base/beside.h"
#include "sandbox/denied_syscalls.h"
#include "sandbox/descriptors.h"
#include "sandbox/host_rules.h"
#include "sandbox/landlock.h"
#include "sandbox/mounts.h"
#include "sandbox/netlink.h"
#include "sandbox/privileges.h"
#include "sandbox/resources.h"
#include "sandbox/seccomp.h"
#include "sandbox/socket_factory.h"

enum { PIDS_WITH_ONE_TO_SPARE = 32 };

typedef struct {
    const char *purpose;
    bool (*take)(Sandbox *sandbox);
    bool tests_host; /* a host that refuses namespaces may only say so here */
} SetupStep;

/* Taken by PID 1 of the new user, mount and PID namespaces. */
static const SetupStep claiming[] = {
    {"map the user and group", privileges_map_ids, .tests_host = true},
    {"make the mounts private", mounts_make_private, .tests_host = true},
    {"join the cgroup", resources_join_cgroup},
    {"bound the number of processes", resources_bound_processes},
    {"keep inputs read-only", descriptors_keep_read_only},
    {"start the Landlock rules", landlock_begin},
    {0},
};

/* These two lists take about as long, and are taken side by side. Mounts are shared by a process's
 * threads; capabilities, filters and the other namespaces are each thread's own. */
static const SetupStep by_second_thread[] = {
    {"build the file system", mounts_build_root},
    {0},
};
static const SetupStep by_main_thread[] = {
    {"enter the other namespaces", resources_unshare, .tests_host = true},
    {"bring up the loopback", netlink_raise_loopback},
    {"route addresses to the relay", netlink_route_all_to_loopback},
    {"open the relay's sockets", socket_factory_open},
    {"drop capabilities", privileges_drop},
    {"set no_new_privs", privileges_forbid_gaining},
    {"filter system calls", seccomp_install_list},
    {0},
};

/* Taken once the second thread, and its capabilities, are gone. */
static const SetupStep sealing[] = {
    {"enter the working folder", mounts_enter_cwd},
    {"hide PID 1", privileges_hide_self},
    {"enforce Landlock", landlock_enforce},
    {"close descriptors", descriptors_close_others},
    {0},
};

/* Taken by init where Landlock confines alone. It stays outside the sandbox, to end what
 * the command leaves running and to remove the scratch folder. */
static const SetupStep without_namespaces[] = {
    {"set no_new_privs", privileges_forbid_gaining},
    {"start the Landlock rules", landlock_begin},
    {"add the Landlock rules", host_rules_add},
    {"fence signals", landlock_fence_signals},
    {0},
};

/* Taken by the command's own process. */
static const SetupStep before_exec[][10] = {
    [BACKEND_NONE] = {{"join the cgroup", resources_join_cgroup},
                      {"enter the working folder", mounts_enter_cwd},
                      {"trace the command", seccomp_start_tracing}},
    [BACKEND_NAMESPACES] = {{"trace the command", seccomp_start_tracing},
                            {"apply deny_syscalls", denied_syscalls_install}},
    [BACKEND_LANDLOCK] = {{"join the cgroup", resources_join_cgroup},
                          {"enter the working folder", mounts_enter_cwd},
                          {"drop capabilities", privileges_drop_callers},
                          {"enforce Landlock", landlock_enforce},
                          {"close descriptors", descriptors_close_others},
                          {"filter system calls", seccomp_install_list},
                          {"shield init", denied_syscalls_shield_parent},
                          {"trace the command", seccomp_start_tracing},
                          {"apply deny_syscalls", denied_syscalls_install}},
};

static bool take_all(const SetupStep *steps, Sandbox *sandbox)
{
    for (; steps->take; steps++) {
        if (steps->take(sandbox))
            continue;
        if (steps->tests_host)
            sandbox->host_refused = true;
        return fail_in("cannot %s", steps->purpose);
    }
    return true;
}

static bool build_files(void *sandbox)
{
    return take_all(by_second_thread, sandbox);
}

static bool take_side_by_side(Sandbox *sandbox)
{
    Beside files = {build_files, sandbox};
    /* A thread counts against `pids` for a moment after it has ended. */
    beside_start(&files, sandbox->grant->granted.pids >= PIDS_WITH_ONE_TO_SPARE);
    bool is_confined = take_all(by_main_thread, sandbox);
    return beside_finish(&files) && is_confined;
}

bool confine_sandbox(Sandbox *sandbox)
{
    if (sandbox->backend != BACKEND_NAMESPACES)
        return sandbox->backend == BACKEND_NONE || take_all(without_namespaces, sandbox);
    return take_all(claiming, sandbox) && take_side_by_side(sandbox) && take_all(sealing, sandbox);
}

bool confine_command(Sandbox *sandbox)
{
    return take_all(before_exec[sandbox->backend], sandbox);
}
