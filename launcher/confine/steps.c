/* The order of confinement. Each step needs something that a later one takes away, and the command
 * runs only if every one succeeds. */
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

/* Taken by the command's own process. */
static const Stage before_exec[][8] = {
    [BACKEND_NONE] = {{"join the cgroup", resources_join_cgroup},
                      {"enter the working folder", mounts_enter_cwd},
                      {"trace the command", seccomp_start_tracing}},
    [BACKEND_NAMESPACES] = {{"trace the command", seccomp_start_tracing},
                            {"apply deny_syscalls", seccomp_install_denials}},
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
        return true;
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
