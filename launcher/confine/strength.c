#include "launcher/confine/strength.h"

#include <unistd.h>

#include "base/fd.h"
#include "launcher/confine/landlock.h"

static void unenforced(Sandbox *sandbox, const char *name, bool bears_on_grant, const char *meaning)
{
    PUSH(sandbox->unenforced, name);
    if (bears_on_grant)
        PUSH(sandbox->weaknesses, text_format("%s: %s", name, meaning));
}

/* Why the walls cannot tell these operations from the others, or NULL. */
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

bool strength_assess(Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    sandbox->unenforced = sandbox->weaknesses = (Strings){0};
    EACH (rule, grant->view) {
        const char *reason = unholdable(sandbox, rule);
        if (reason)
            return fail("cannot hold %s to %s: %s", places_shorten(&grant->places, rule->text),
                        text_join(ops_names(rule->ops), ","), reason);
    }
    list_weaknesses(sandbox);
    return true;
}
