#include "monitor/plan/landlock_only.h"

#include <sys/param.h>

#include "base/fd.h"
#include "base/kernel.h"
#include "base/tree.h"
#include "monitor/plan/brokered_files.h"
#include "monitor/plan/brokering.h"
#include "monitor/plan/git_config.h"
#include "monitor/plan/home.h"
#include "monitor/plan/paths.h"
#include "monitor/plan/scratch_place.h"
#include "monitor/plan/spare_ports.h"
#include "monitor/plan/strength.h"
#include "monitor/plan/system.h"
#include "monitor/plan/trace_filter.h"
#include "monitor/plan/trust.h"
#include "policy/grant/judge.h"

static void allow_if_present(Sandbox *sandbox, const char *path, unsigned ops)
{
    Resolved found = resolve(path);
    if (found.type)
        PLAN(sandbox, STEP_RULE, found.real, .ops = ops);
}

/* In place of what system.c makes up. /dev/pts and /dev/shm hold other programs' data. */
static void allow_system(Sandbox *sandbox)
{
    static const char *const accounts[] = {"/etc/passwd", "/etc/group", "/etc/nsswitch.conf"};
    for (const char *const *device = plan_devices; *device; device++)
        allow_if_present(sandbox, *device, OP_READ | OP_EDIT);
    for (size_t i = 0; i < COUNT(accounts); i++)
        allow_if_present(sandbox, accounts[i], OP_READ);
    allow_if_present(sandbox, "/proc", OP_LIST | OP_READ);
    if (network_mode(sandbox->grant->granted.network) == NETWORK_HOST) {
        allow_if_present(sandbox, "/etc/hosts", OP_READ);
        allow_if_present(sandbox, "/etc/resolv.conf", OP_READ);
    }
}

/* Rules only add, so a folder that holds something hidden is granted entry by entry. */
static void allow_around(Sandbox *sandbox, Entries hidden, const char *path, unsigned ops)
{
    Strings names;
    if (rules_ops_at(hidden, path))
        return;
    if (!rules_ops_below(hidden, path)) {
        PLAN(sandbox, STEP_RULE, path, .ops = ops);
        return;
    }
    PLAN(sandbox, STEP_RULE, path, .ops = ops & OP_LIST);
    tree_names(AT_FDCWD, path, &names);
    EACH (name, names) {
        Resolved found = resolve(path_join(path, *name));
        if (found.type && !found.links.count)
            allow_around(sandbox, hidden, found.real, ops);
    }
}

static Entries hidden_guards(const Sandbox *sandbox)
{
    Entries hidden = {0};
    EACH (mask, sandbox->needs.masks.rules) {
        const Guard *guard = grant_guard_over(sandbox->grant, mask->text);
        if (guard && guard->is_hidden)
            PUSH(hidden, *mask);
    }
    return hidden;
}

/* A broker that judges reads can hide everything but programs, which the kernel opens by itself. */
static void allow_grant(Sandbox *sandbox, Entries rules, bool judges_reads)
{
    Entries hidden =
        judges_reads ? brokered_files_hidden_programs(sandbox) : hidden_guards(sandbox);
    EACH (rule, rules) {
        unsigned ops = rule->ops & (path_within(rule->text, "/sys") ? OPS_READING : ~0U);
        if (ops & OP_CONNECT && grant_glob_refusal(sandbox->grant, OP_READ, rule->text, false))
            ops &= ~(unsigned)OP_CONNECT;
        if (judges_reads && rules_ops_within(hidden, rule->text)) {
            PLAN(sandbox, STEP_RULE, rule->text, .ops = ops, .withheld = OP_EXECUTE);
            ops &= OP_EXECUTE;
        }
        allow_around(sandbox, hidden, rule->text, ops);
    }
}

/* `files` is NULL if there is no broker. */
static bool plan_rules(Sandbox *sandbox, BrokeredFiles *files)
{
    const Grant *grant = sandbox->grant;
    const char *own = scratch_choose_name(grant);
    if (!own)
        return fail(
            "there is no folder for a private TMPDIR; set TMPDIR to one that you can write");
    sandbox->spec.scratch = own;
    Entries rules = plan_host_rules(sandbox);
    sandbox->spec.steps.count = 0; /* the links in / are the host's own here */
    sandbox->tmp = path_join(own, "tmp");
    sandbox->home = path_join(own, "home");
    PLAN(sandbox, STEP_FOLDER, sandbox->tmp, .ops = OPS_ALL);
    PLAN(sandbox, STEP_FOLDER, sandbox->home, .ops = OPS_ALL);
    if (plan_ops_by_name(sandbox, "/tmp") == OPS_ALL) /* as with namespaces */
        sandbox->tmp = "/tmp";
    plan_home_links(sandbox);
    plan_git_config(sandbox);
    allow_system(sandbox);
    plan_trust(sandbox);
    PLAN(sandbox, STEP_RULE, "/", .ops = rules_ops_at(grant->view, "/") & OP_LIST);
    if (files)
        *files = brokered_files_within(grant, rules);
    allow_grant(sandbox, rules, files && files->judges_reads);
    if (files)
        brokered_files_plan(sandbox, files);
    return true;
}

static const char *without_broker(const char *task, const char *cause, const char *remedy)
{
    return cause ? text_format("%s without its broker (%s); %s", task, cause, remedy) : NULL;
}

/* Landlock only adds rights, so it cannot hold back part of a folder that may be written. */
static const char *mask_beyond_landlock(const Sandbox *sandbox, const char *no_broker)
{
    const Grant *grant = sandbox->grant;
    EACH (mask, sandbox->needs.masks.rules) {
        const Guard *guard = grant_guard_over(grant, mask->text);
        const char *name = places_shorten(&grant->places, mask->text);
        bool is_writable = rules_ops_within(grant->view, mask->text) & OPS_WRITING;
        if (guard && is_writable)
            return without_broker(
                text_format("keep %s (%s) unchanged inside a write grant", name, guard->what),
                no_broker, "grant a folder beside it");
        if (!guard && (is_writable || mask->ops == MASK_HIDDEN))
            return without_broker(text_format("hold back %s, which matches %s,", name,
                                              mask->ops == MASK_HIDDEN ? "deny" : "protect"),
                                  no_broker, "grant paths beside it");
    }
    if (!sandbox->needs.masks.pins.count)
        return NULL;
    const char *pin = places_shorten(&grant->places, *sandbox->needs.masks.pins.at);
    return without_broker(text_format("keep %s from being moved", pin), no_broker,
                          "grant a folder beside it");
}

/* Without a PID namespace, the command's processes are found there. */
static bool has_own_proc(void)
{
    return text_equal(resolve("/proc/self").real, text_format("/proc/%d", getpid()));
}

/* What Landlock and seccomp alone cannot do for this grant, or NULL. */
static const char *beyond_landlock(const Sandbox *sandbox, const char *no_broker)
{
    const Policy *granted = &sandbox->grant->granted, *ceiling = &sandbox->grant->allowed;
    NetworkMode network = network_mode(granted->network);
    const struct {
        bool is_needed;
        const char *task;
    } tasks[] = {
        {!sandbox->spec.landlock_abi && getenv("CORDON"),
         "work where it is off, as in a cordon that holds paths back without namespaces"},
        {sandbox->spec.landlock_abi < LANDLOCK_ABI_TRUNCATE,
         "hold files before Linux 6.2, or where it is not enabled"},
        {!has_own_proc(), "follow the command's processes without /proc; mount it"},
        {no_broker && network == NETWORK_LIST,
         without_broker("hold a host list", no_broker, "pass --no-net, or grant `network: true`")},
        {no_broker && network == NETWORK_NONE && granted->listen.count,
         without_broker("publish a port", no_broker, "grant `network: true`")},
        {no_broker && granted->unix_sockets.count &&
             sandbox->spec.landlock_abi < LANDLOCK_ABI_UNIX_PATHS,
         without_broker("tell one Unix socket from another", no_broker, "use Linux 7.1")},
        {sandbox->needs.trust && network == NETWORK_HOST,
         "hide a secret on the host's network; list the hosts in place of `network: true`"},
        {sandbox->needs.is_staged, "stage writes; use --write-mode direct"},
        {ceiling->rootfs.count, "show a rootfs"},
        {ceiling->workspace_at.count, "move the workspace (workspace_at)"},
        {key_is_stated(key_named("tmp_size"), granted) && granted->tmp_size != NO_LIMIT,
         "bound TMPDIR; leave tmp_size out"},
    };
    for (size_t i = 0; i < COUNT(tasks); i++)
        if (tasks[i].is_needed)
            return tasks[i].task;
    if (no_broker)
        return mask_beyond_landlock(sandbox, no_broker);
    const char *caseless = brokered_files_caseless_mask(sandbox);
    return caseless ? text_format("hold back %s on a file system that ignores case; work in a copy "
                                  "on another, such as a volume",
                                  places_shorten(&sandbox->grant->places, caseless))
                    : NULL;
}

/* The system's git files are there but unreadable, which git finds fatal. */
static void pass_over_unreadable(Sandbox *sandbox)
{
    static const char *const switches[][2] = {{GIT_SYSTEM_FILE, "GIT_CONFIG_NOSYSTEM=1"},
                                              {"/etc/gitattributes", "GIT_ATTR_NOSYSTEM=1"}};
    /* A configuration of cordon's own has taken the place of the first. */
    for (size_t i = sandbox->git_config != NULL; i < COUNT(switches); i++) {
        Resolved file = resolve(switches[i][0]);
        if (file.type && !grant_shows(sandbox->grant, file.real))
            PUSH(sandbox->variables, switches[i][1]);
    }
}

/* Under Landlock's file rules nothing could be mounted anyway, so `nested` acts as `default`. */
static void plan_system_calls(Sandbox *sandbox)
{
    SandboxSpec *spec = &sandbox->spec;
    sandbox_choose_allow_list(sandbox, MIN(sandbox->grant->granted.syscalls, SYSCALLS_DEFAULT));
    spec->filters[FILTER_NO_SETGID] = spec->setup != SETUP_BROKERED; /* which tells folders apart */
    spec->filters[FILTER_LANDLOCK_ONLY] = spec->setup != SETUP_BROKERED; /* which brings its own */
    spec->filters[FILTER_LANDLOCK_ONLY_OFFLINE] =
        !spec->has_host_network && spec->setup != SETUP_BROKERED;
    spec->filters[FILTER_LANDLOCK_ONLY_NO_UNIX] =
        spec->landlock_abi < LANDLOCK_ABI_UNIX_PATHS &&
        spec->setup != SETUP_BROKERED; /* or the broker sees to it */
    spec->filters[FILTER_LANDLOCK_ONLY_ROOT] = spec->outer_uid == 0;
}

static bool plan_broker(Sandbox *sandbox)
{
    const Policy *granted = &sandbox->grant->granted;
    SandboxSpec *spec = &sandbox->spec;
    spec->setup = SETUP_BROKERED;
    spec->shares_network = !spec->has_host_network;
    spec->has_relay =
        network_mode(granted->network) == NETWORK_LIST ||
        (spec->shares_network && (sandbox->needs.fails_on_denied || sandbox->needs.is_traced));
    spec->spare_ports = spare_ports_range(sandbox->grant);
    EACH (entry, granted->listen)
        PUSH(spec->published, entry->port);
    return spec->has_host_network || sandbox_check_published_ports(granted);
}

static void note_weaknesses(Sandbox *sandbox, const char *no_broker)
{
    strength_note(sandbox, "metadata",
                  no_broker ? text_format("names, modes and times outside the grant, which can be "
                                          "changed without a broker (%s)",
                                          no_broker)
                            : "names, modes and times outside the grant are visible");
    strength_note(sandbox, "processes", "others are visible, and yours can be reniced");
    if (sandbox->spec.landlock_abi < LANDLOCK_ABI_SCOPES)
        strength_note(sandbox, "signals", "your other processes can be signalled");
    if (scratch_of_others_is_granted(sandbox))
        strength_note(sandbox, "scratch", "the grant covers other runs' private homes and /tmp");
    if (sandbox->spec.shares_network)
        strength_note(sandbox, "loopback", "the host's processes can reach the command's servers");
}

static bool plan(Sandbox *sandbox)
{
    sandbox->user = sandbox_caller_name(sandbox);
    sandbox->spec.landlock_abi = landlock_abi();
    sandbox->spec.has_file_rules = true;
    const char *no_broker = brokering_obstacle(sandbox);
    const char *task = beyond_landlock(sandbox, no_broker);
    if (task)
        return fail("Landlock alone cannot %s", task);
    BrokeredFiles files = {0};
    if (!strength_check_operations(sandbox) || (!no_broker && !plan_broker(sandbox)) ||
        !plan_rules(sandbox, no_broker ? NULL : &files))
        return false;
    plan_system_calls(sandbox);
    sandbox->spec.defers_filters =
        !no_broker && trace_filter_is_wanted(sandbox) && trace_filter_can_stand_in(sandbox);
    pass_over_unreadable(sandbox);
    note_weaknesses(sandbox, no_broker);
    if (files.judges_reads)
        strength_note(sandbox, "denied_programs",
                      "by a race, one that another process adds during the run may be started, "
                      "or the #! line of a script read");
    return true;
}

static void announce(const Sandbox *sandbox, const char *cause, bool is_quiet)
{
    const char *names = text_join(sandbox->unenforced, ", ");
    if (cause)
        say("no namespaces (%s), so Landlock and seccomp confine alone; not enforced: %s; see "
            "`cordon doctor`",
            cause, names);
    else if (!is_quiet)
        say("Landlock and seccomp confine alone; not enforced: %s", names);
    if (!is_quiet && sandbox->grant->granted.syscalls == SYSCALLS_NESTED)
        say("syscalls: nested acts as default where Landlock confines alone");
}

static bool clean_up(const Sandbox *sandbox)
{
    return tree_remove_path(sandbox->spec.scratch);
}

const Backend backend_landlock_only = {"landlock", SETUP_LANDLOCK_ONLY, 0, plan, announce,
                                       clean_up};
