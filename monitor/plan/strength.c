#include "monitor/plan/strength.h"

#include <unistd.h>

#include "base/fd.h"
#include "sandbox/landlock.h"

static void unenforced(Sandbox *sandbox, const char *name, bool bears_on_grant, const char *meaning)
{
    PUSH(sandbox->unenforced, name);
    if (bears_on_grant)
        PUSH(sandbox->weaknesses, text_format("%s: %s", name, meaning));
}

/* Why the sandbox cannot tell these operations from the others, or NULL. */
static const char *unholdable(const Sandbox *sandbox, const Entry *rule)
{
    unsigned writes = rule->ops & OPS_WRITING;
    bool is_special = S_ISCHR(rule->type) || S_ISBLK(rule->type) || S_ISFIFO(rule->type);
    if (rule->ops & OP_EXECUTE && !(rule->ops & OP_READ))
        return "the kernel reads a file to execute it; add read";
    if (writes & OP_CREATE && !(writes & OP_EDIT))
        return "the kernel cannot let a new file be written without edit; add edit, or use "
               "--write-mode atomic";
    if (!sandbox_has_file_rules(sandbox) && (!ops_fit_mounts(rule) || (is_special && !writes)))
        return sandbox->landlock_abi >= LANDLOCK_ABI_REFER
                   ? "under `syscalls: nested` only mounts hold files; use fs_read or fs_write"
                   : "that takes Landlock (Linux 5.19); use fs_read or fs_write";
    if (writes && !(writes & OP_EDIT) && sandbox->landlock_abi < LANDLOCK_ABI_TRUNCATE)
        return "before Linux 6.2 files could still be truncated; add edit, or use --write-mode "
               "atomic";
    return NULL;
}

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
    const Grant *grant = sandbox->grant;
    int abi = sandbox->landlock_abi;
    if (!sandbox_has_file_rules(sandbox))
        unenforced(sandbox, "landlock", false, "mounts alone hold the files");
    if (abi < LANDLOCK_ABI_SCOPES && has_terminal())
        unenforced(sandbox, "signals", false, "the terminal's foreground job can be signalled");
    if (abi < LANDLOCK_ABI_SCOPES && network_mode(grant->granted.network) == NETWORK_HOST)
        unenforced(
            sandbox, "abstract_sockets", true,
            "the host's abstract Unix sockets are reachable (Linux 6.12 fences them); a host "
            "list in place of `network: true` hides them");
    if (abi < LANDLOCK_ABI_UNIX_PATHS || !sandbox_has_file_rules(sandbox))
        unenforced(
            sandbox, "unix_sockets", shows_usual_sockets(grant),
            "the host's Unix sockets in granted folders are reachable; grant narrower folders");
}

/* Landlock only adds rights, so it cannot hold back part of a folder that may be written. */
static const char *mask_beyond_landlock(const Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    EACH (mask, sandbox->masks.rules) {
        const Guard *guard = grant_guard_over(grant, mask->text);
        const char *name = places_shorten(&grant->places, mask->text);
        bool is_writable = rules_ops_within(grant->view, mask->text) & OPS_WRITING;
        if (guard && is_writable)
            return text_format(
                "keep %s (%s) unchanged inside a write grant; grant a folder beside it", name,
                guard->what);
        if (!guard && (is_writable || mask->ops == MASK_HIDDEN))
            return text_format("hold back %s, which matches %s; grant paths beside it", name,
                               mask->ops == MASK_HIDDEN ? "deny" : "protect");
    }
    return sandbox->masks.pins.count
               ? text_format("keep %s from being moved; grant a folder beside it",
                             places_shorten(&grant->places, *sandbox->masks.pins.at))
               : NULL;
}

/* Without a PID namespace, the command's processes are found there. */
static bool has_own_proc(void)
{
    return text_equal(resolve("/proc/self").real, text_format("/proc/%d", getpid()));
}

/* What Landlock and seccomp alone cannot do for this grant, or NULL. */
static const char *beyond_landlock(const Sandbox *sandbox)
{
    const Policy *granted = &sandbox->grant->granted, *ceiling = &sandbox->grant->allowed;
    NetworkMode network = network_mode(granted->network);
    const struct {
        bool is_needed;
        const char *task;
    } tasks[] = {
        {sandbox->landlock_abi < LANDLOCK_ABI_TRUNCATE,
         "hold files before Linux 6.2, or where it is not enabled"},
        {!has_own_proc(), "follow the command's processes without /proc; mount it"},
        {network == NETWORK_LIST, "hold a host list; pass --no-net, or grant `network: true`"},
        {network == NETWORK_NONE && granted->listen.count, "publish a port; grant `network: true`"},
        {granted->unix_sockets.count && sandbox->landlock_abi < LANDLOCK_ABI_UNIX_PATHS,
         "tell one Unix socket from another before Linux 7.1"},
        {sandbox->is_staged, "stage writes; use --write-mode direct"},
        {ceiling->rootfs.count, "show a rootfs"},
        {ceiling->workspace_at.count, "move the workspace (workspace_at)"},
        {key_is_stated(key_named("tmp_size"), granted) && granted->tmp_size != NO_LIMIT,
         "bound TMPDIR; leave tmp_size out"},
    };
    for (size_t i = 0; i < COUNT(tasks); i++)
        if (tasks[i].is_needed)
            return tasks[i].task;
    return mask_beyond_landlock(sandbox);
}

static void list_landlock_only_weaknesses(Sandbox *sandbox)
{
    unenforced(sandbox, "metadata", true, "names, modes and times outside the grant");
    unenforced(sandbox, "processes", true, "others are visible");
    if (sandbox->landlock_abi < LANDLOCK_ABI_SCOPES)
        unenforced(sandbox, "signals", true, "your other processes can be signalled");
}

bool strength_assess(Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    bool is_landlock_only = sandbox->backend == BACKEND_LANDLOCK;
    const char *task = is_landlock_only ? beyond_landlock(sandbox) : NULL;
    sandbox->unenforced = sandbox->weaknesses = (Strings){0};
    if (task)
        return fail("Landlock alone cannot %s", task);
    EACH (rule, grant->view) {
        const char *reason = unholdable(sandbox, rule);
        if (reason)
            return fail("cannot hold %s to %s: %s", places_shorten(&grant->places, rule->text),
                        text_join(ops_names(rule->ops), ","), reason);
    }
    (is_landlock_only ? list_landlock_only_weaknesses : list_weaknesses)(sandbox);
    return true;
}
