#include "monitor/staging/dead_mounts.h"

#include <mntent.h>
#include <stdio.h>

#include "base/fd.h"
#include "base/tree.h"
#include "base/warning.h"
#include "policy/keys/lists.h"
#include "policy/paths/stall.h"

enum { LARGEST_COPY_MIB = 64 }; /* a single file is staged as a copy */

static Strings find_dead(const Grant *grant)
{
    Strings dead = {0};
    FILE *table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; table && (mount = getmntent(table));) {
        const char *path = text_format("%s", mount->mnt_dir);
        if (rules_ops_at(grant->view, path_parent(path)) & OPS_WRITING &&
            (!path_answers(path) || stat(path, &(struct stat){0}) < 0))
            PUSH(dead, path);
    }
    if (table)
        endmntent(table);
    return paths_distinct(dead);
}

static bool leads_to(Strings dead, const char *folder)
{
    EACH (mount, dead)
        if (path_within(*mount, folder))
            return true;
    return false;
}

static bool can_be_layer(const Grant *grant, const char *path, const struct stat *info)
{
    bool is_folder = S_ISDIR(info->st_mode);
    return (is_folder || (S_ISREG(info->st_mode) && info->st_size <= LARGEST_COPY_MIB << 20)) &&
           access(path, R_OK | W_OK) == 0 && !grant_guard_over(grant, path) &&
           globs_judge(&grant->globs, path, is_folder, NULL) == VERDICT_FREE;
}

static void add_entries(const Grant *grant, Strings dead, const char *folder, Entries *rules)
{
    Strings names = {0};
    if (strings_have(dead, folder) || !tree_names(AT_FDCWD, folder, &names))
        return;
    EACH (name, names) {
        const char *path = path_join(folder, *name);
        struct stat info;
        if (leads_to(dead, path))
            add_entries(grant, dead, path, rules);
        else if (lstat(path, &info) == 0 && can_be_layer(grant, path, &info))
            PUSH(*rules, (Entry){.text = path,
                                 .spelled = path,
                                 .ops = rules_ops_at(grant->view, path),
                                 .type = info.st_mode & S_IFMT});
    }
}

const Grant *dead_mounts_go_around(const Grant *grant)
{
    Strings dead = grant->confined ? find_dead(grant) : (Strings){0};
    if (!dead.count)
        return grant;
    Grant *split = memcpy(arena_alloc(sizeof *split), grant, sizeof *split);
    Entries rules = list_concat(grant->view, (Entries){0}), pieces = {0};
    EACH (rule, rules) {
        if (rule->ops & OPS_WRITING && leads_to(dead, rule->text)) {
            add_entries(grant, dead, rule->text, &pieces);
            rule->ops &= ~(unsigned)OPS_WRITING;
        }
    }
    split->view = rules_normalise(list_concat(rules, pieces));
    EACH (mount, dead)
        warning("%s is a mount that does not answer, so the folders above it cannot be staged: no "
                "name directly in them can be made or removed, nor a file over %d MiB there "
                "changed; unmount it, or use --write-mode direct",
                places_shorten(&grant->places, *mount), LARGEST_COPY_MIB);
    return split;
}
