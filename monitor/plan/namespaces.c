#include "monitor/plan/namespaces.h"

#include <sched.h>

#include "base/fd.h"
#include "base/kernel.h"
#include "monitor/plan/root.h"
#include "monitor/plan/setgid.h"
#include "monitor/plan/strength.h"

static bool has_terminal(void)
{
    AUTO_FD terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return terminal >= 0;
}

/* Sockets live in these; a project folder rarely holds one. */
static bool shows_usual_sockets(const Grant *grant)
{
    const char *folders[] = {"/run", "/tmp", "/var", grant->places.home};
    for (size_t i = 0; i < COUNT(folders); i++)
        if (rules_ops_at(grant->granted.fs, folders[i]))
            return true;
    return rules_ops_below(grant->granted.fs, "/run");
}

static void list_weaknesses(Sandbox *sandbox)
{
    const SandboxSpec *spec = &sandbox->spec;
    if (!spec->has_file_rules)
        strength_note(sandbox, "landlock", NULL);
    if (spec->landlock_abi < LANDLOCK_ABI_SCOPES && has_terminal())
        strength_note(sandbox, "signals", NULL);
    if (spec->landlock_abi < LANDLOCK_ABI_SCOPES && spec->has_host_network)
        strength_note(
            sandbox, "abstract_sockets",
            "the host's abstract Unix sockets are reachable (Linux 6.12 fences them); a host "
            "list in place of `network: true` hides them");
    if (spec->landlock_abi < LANDLOCK_ABI_UNIX_PATHS || !spec->has_file_rules)
        strength_note(
            sandbox, "unix_sockets",
            shows_usual_sockets(sandbox->grant)
                ? "the host's Unix sockets in granted folders are reachable; grant narrower folders"
                : NULL);
}

static bool plan_network(Sandbox *sandbox)
{
    const Policy *granted = &sandbox->grant->granted;
    SandboxSpec *spec = &sandbox->spec;
    if (spec->has_host_network)
        return true;
    /* A traced run has the resolver even without a list, so that refused names are known. */
    spec->has_relay = network_mode(granted->network) == NETWORK_LIST || sandbox->needs.is_traced ||
                      sandbox->needs.fails_on_denied;
    spec->joins_network = sandbox->needs.shared_network != NULL;
    spec->shares_network = !spec->joins_network &&
                           (spec->has_relay || granted->listen.count || sandbox->needs.is_bridged);
    return sandbox_check_published_ports(granted);
}

static void plan_system_calls(Sandbox *sandbox)
{
    const Policy *granted = &sandbox->grant->granted;
    bool is_nested = granted->syscalls == SYSCALLS_NESTED, is_root = sandbox->spec.outer_uid == 0;
    sandbox_choose_allow_list(sandbox, granted->syscalls);
    sandbox->spec.defers_filters = trace_filter_is_wanted(sandbox);
    sandbox->spec.filters[FILTER_NO_SETGID] = false; /* sandbox/attributes.c sees to that */
    sandbox->spec.makes_setgid_folders = setgid_is_served(sandbox);
    sandbox->spec.filters[FILTER_NESTED_PINNED] = is_nested && sandbox->has_pins;
    sandbox->spec.filters[FILTER_NESTED_ROOT] = is_nested && is_root;
    /* It could create a file that is setuid root on the host. */
    if (is_nested && is_root && rules_ops_within(granted->fs, "/") & OPS_WRITING)
        PUSH(sandbox->denied_syscalls, "openat2");
}

static bool plan(Sandbox *sandbox)
{
    SandboxSpec *spec = &sandbox->spec;
    sandbox->has_own_root = sandbox->has_own_pids = true;
    sandbox->user = spec->outer_uid ? sandbox_caller_name(sandbox) : "user";
    spec->landlock_abi = landlock_abi();
    /* Landlock forbids mounting, so `nested` goes without. */
    spec->has_file_rules = spec->landlock_abi >= LANDLOCK_ABI_REFER &&
                           sandbox->grant->granted.syscalls != SYSCALLS_NESTED;
    if (!strength_check_operations(sandbox) || !plan_network(sandbox) || !plan_root(sandbox))
        return false;
    plan_system_calls(sandbox);
    list_weaknesses(sandbox);
    return true;
}

static void announce(const Sandbox *sandbox, const char *, bool is_quiet)
{
    EACH (weakness, sandbox->weaknesses)
        say("not enforced on this host: %s", *weakness);
    if (!is_quiet && sandbox->spec.filters[FILTER_NESTED_PINNED])
        say("syscalls: nested goes without pivot_root and umount here, because they could uncover "
            "protected paths inside a write grant; grant a narrower folder if they are needed");
    else if (!is_quiet && sandbox->denied_syscalls.count)
        say("syscalls: nested goes without openat2, which bubblewrap needs, when root has a write "
            "grant; run cordon as another user if it is needed");
}

const Backend backend_namespaces = {"namespaces", SETUP_NAMESPACES, CLONE_NEWUSER | CLONE_NEWPID,
                                    plan, announce};
