/* The order of confinement. Each step needs something that a later one takes away, and the command
 * runs only if every one succeeds. */
#include "launcher/confine/alone.h"
#include "launcher/confine/denials.h"
#include "launcher/confine/inherited.h"
#include "launcher/confine/landlock.h"
#include "launcher/confine/mounts.h"
#include "launcher/confine/netlink.h"
#include "launcher/confine/privileges.h"
#include "launcher/confine/resources.h"
#include "launcher/confine/seccomp.h"
#include "launcher/net/workshop.h"

typedef struct {
    const char *purpose;
    bool (*take)(Sandbox *sandbox);
} Stage;

/* Taken by PID 1 of the new namespaces. A host that refuses them may only say so here. */
static const Stage claiming_namespaces[] = {
    {"map the user and group", privileges_map_ids},
    {"make the mounts private", mounts_make_private},
    {0},
};

static const Stage inside_namespaces[] = {
    {"join the cgroup", resources_join_cgroup},
    {"bound the number of processes", resources_bound_processes},
    {"bring up the loopback", netlink_raise_loopback},
    {"route addresses to the relay", netlink_route_all_to_loopback},
    {"open the relay's sockets", workshop_open},
    {"keep inputs read-only", inherited_keep_read_only},
    {"start the Landlock rules", landlock_begin},
    {"build the file system", mounts_build_root},
    {"drop capabilities", privileges_drop},
    {"enter the working folder", mounts_enter_cwd},
    {"hide PID 1", privileges_hide_self},
    {"set no_new_privs", privileges_forbid_gaining},
    {"enforce Landlock", landlock_enforce},
    {"close descriptors", inherited_close_others},
    {"filter system calls", seccomp_install_list},
    {0},
};

/* Taken by the first process where Landlock confines alone. It stays outside the walls, to end what
 * the command leaves running and to remove the scratch folder. */
static const Stage without_namespaces[] = {
    {"set no_new_privs", privileges_forbid_gaining},
    {"start the Landlock rules", landlock_begin},
    {"add the Landlock rules", alone_carry_out},
    {"fence signals", landlock_fence_signals},
    {0},
};

/* Taken by the command's own process. */
static const Stage before_exec[][10] = {
    [BACKEND_NONE] = {{"join the cgroup", resources_join_cgroup},
                      {"enter the working folder", mounts_enter_cwd},
                      {"trace the command", seccomp_start_tracing}},
    [BACKEND_NAMESPACES] = {{"trace the command", seccomp_start_tracing},
                            {"apply deny_syscalls", denials_install}},
    [BACKEND_LANDLOCK] = {{"join the cgroup", resources_join_cgroup},
                          {"enter the working folder", mounts_enter_cwd},
                          {"drop capabilities", privileges_drop_callers},
                          {"enforce Landlock", landlock_enforce},
                          {"close descriptors", inherited_close_others},
                          {"filter system calls", seccomp_install_list},
                          {"shield the sandbox's first process", denials_shield_parent},
                          {"trace the command", seccomp_start_tracing},
                          {"apply deny_syscalls", denials_install}},
};

static bool take_all(const Stage *stages, Sandbox *sandbox)
{
    for (; stages->take; stages++)
        if (!stages->take(sandbox))
            return fail_in("cannot %s", stages->purpose);
    return true;
}

bool confine_sandbox(Sandbox *sandbox, bool *host_refused)
{
    if (sandbox->backend != BACKEND_NAMESPACES)
        return sandbox->backend == BACKEND_NONE || take_all(without_namespaces, sandbox);
    *host_refused = !take_all(claiming_namespaces, sandbox);
    if (!*host_refused && take_all(inside_namespaces, sandbox))
        return true;
    *host_refused |= mounts_proc_was_refused();
    return false;
}

bool confine_command(Sandbox *sandbox)
{
    return take_all(before_exec[sandbox->backend], sandbox);
}
