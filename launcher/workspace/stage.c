#include "launcher/workspace/stage.h"

#include <mntent.h>
#include <stdio.h>

#include "base/fd.h"
#include "base/kernel.h"
#include "policy/kinds.h"

/* An overlay would show what such a mount hides, so the kernel refuses it to an ordinary user. */
static bool check_no_mounts_inside(Strings layers)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    bool is_clear = true;
    for (const struct mntent *mount; table && is_clear && (mount = getmntent(table));)
        EACH (layer, layers)
            if (path_within(mount->mnt_dir, *layer) && !text_equal(mount->mnt_dir, *layer))
                is_clear =
                    fail("cannot stage writes to %s, because %s inside it is a mount point; grant "
                         "folders beside it, or use --write-mode direct",
                         *layer, mount->mnt_dir);
    if (table)
        endmntent(table);
    return is_clear;
}

static void warn_of_other_owner(const char *layer)
{
    struct stat info;
    if (stat(layer, &info) == 0 && S_ISDIR(info.st_mode) &&
        (info.st_uid != getuid() || info.st_gid != getgid()))
        say("%s has another owner or group than yours; a staged change to such a file fails with "
            "\"Value too large for defined data type\"",
            layer);
}

bool stage_find_layers(const Grant *grant, Strings *layers)
{
    *layers = (Strings){0};
    if (!grant->confined)
        return fail(
            "writes cannot be staged for a command that is not confined; use --write-mode direct");
    EACH (rule, grant->view) {
        bool is_storage = !rule->type || S_ISDIR(rule->type) || S_ISREG(rule->type);
        if (!(rule->ops & OPS_WRITING) || !is_storage ||
            (layers->count && path_within(rule->text, layers->at[layers->count - 1])))
            continue;
        PUSH(*layers, rule->text);
        warn_of_other_owner(rule->text);
    }
    return check_no_mounts_inside(*layers);
}

const Grant *stage_widen(const Grant *grant)
{
    Grant *wide = memcpy(arena_alloc(sizeof *wide), grant, sizeof *wide);
    wide->view = list_concat(grant->view, (Entries){0});
    EACH (rule, wide->view)
        if (rule->ops & OPS_WRITING && (!rule->type || S_ISDIR(rule->type) || rule->ops & OP_EDIT))
            rule->ops |= OPS_WRITING;
    wide->view = rules_normalise(wide->view);
    return wide;
}

bool stage_fits_in_memory(void)
{
    return kernel_is_at_least(6, 6);
}
