#include "monitor/plan/strength.h"

#include <sys/xattr.h>
#include <unistd.h>

#include "base/kernel.h"
#include "base/warning.h"
#include "monitor/plan/paths.h"

void strength_note(Sandbox *sandbox, const char *name, const char *weakness)
{
    PUSH(sandbox->unenforced, name);
    if (weakness)
        PUSH(sandbox->weaknesses, text_format("%s: %s", name, weakness));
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
    if (!sandbox->spec.has_file_rules && (!ops_fit_mounts(rule) || (is_special && !writes)))
        return sandbox->spec.landlock_abi >= LANDLOCK_ABI_REFER
                   ? "under `syscalls: nested` only mounts hold files; use fs_read or fs_write"
                   : "that takes Landlock (Linux 5.19); use fs_read or fs_write";
    if (writes && !(writes & OP_EDIT) && sandbox->spec.landlock_abi < LANDLOCK_ABI_TRUNCATE)
        return "before Linux 6.2 files could still be truncated; add edit, or use --write-mode "
               "atomic";
    return NULL;
}

/* An ACL may let it in, and then shows as the group's right to write. */
static bool shuts_root_out(const char *path, const struct stat *info)
{
    if (info->st_uid == 0 || info->st_mode & S_IWOTH)
        return false;
    bool may_be_member =
        info->st_gid == getgid() || getxattr(path, "system.posix_acl_access", NULL, 0) > 0;
    return !(may_be_member && info->st_mode & S_IWGRP);
}

void strength_warn_of_foreign_folder(const Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    struct stat info;
    EACH (rule, grant->view) {
        if (sandbox->spec.outer_uid != 0 || !(rule->ops & OPS_WRITING) ||
            stat(rule->text, &info) < 0 || !shuts_root_out(rule->text, &info))
            continue;
        warning("%s belongs to uid %u, and root's command has no capability to write it; run "
                "cordon as that user, or chown it to root",
                places_shorten(&grant->places, rule->text), info.st_uid);
        return;
    }
}

bool strength_check_operations(const Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    EACH (rule, grant->view) {
        const char *reason = unholdable(sandbox, rule);
        if (reason)
            return fail("cannot hold %s to %s: %s", places_shorten(&grant->places, rule->text),
                        text_join(ops_names(rule->ops), ","), reason);
    }
    return true;
}
