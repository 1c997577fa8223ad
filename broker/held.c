#include "broker/held.h"

#include <dirent.h>
#include <limits.h>

#include "base/fd.h"
#include "policy/grant/judge.h"

#define UNLINKED " (deleted)" /* what /proc adds to the last name of such a file */

static const SandboxSpec *spec;
static const BrokeredFiles *plan;

void held_begin(const SandboxSpec *sandbox, const BrokeredFiles *files)
{
    spec = sandbox;
    plan = files;
}

bool held_has_rule_to_edit(const char *path)
{
    EACH (step, spec->steps)
        if (step->ops & OP_EDIT && path_within(path, step->target))
            return true;
    return false;
}

static const char *folder_around(Strings folders, const char *path)
{
    EACH (folder, folders)
        if (path_within(path, *folder))
            return *folder;
    return NULL;
}

const char *held_root(const char *path)
{
    return folder_around(plan->own, path) ? NULL : folder_around(plan->roots, path);
}

static bool is_held(Operation op, const char *path, bool is_folder)
{
    return grant_judge(&plan->grant, BY_COMMIT, op, path, is_folder).is_final ||
           (text_ends(path, UNLINKED) &&
            is_held(op, text_copy(path, strlen(path) - strlen(UNLINKED)), is_folder));
}

int held_refusal(Operation op, const char *path, bool is_folder)
{
    if (!plan || *path != '/' || folder_around(plan->own, path) || !is_held(op, path, is_folder))
        return 0;
    if (op == OP_DELETE && !is_held(OP_CREATE, path_parent(path), true))
        return EBUSY;
    return is_held(OP_READ, path, is_folder) ? EACCES : EROFS;
}

static bool holds_own_folder(const char *path)
{
    EACH (own, plan->own)
        if (path_within(*own, path))
            return true;
    return false;
}

/* Nothing that the command does can change the folder meanwhile: the broker does one thing at a
 * time. A folder that cannot be searched stays where it is. */
static int refusal_below(const char *from, const char *to)
{
    AUTO_FD fd = open_without_links(AT_FDCWD, from, O_RDONLY | O_DIRECTORY, 0);
    DIR *folder = fd < 0 || strlen(to) >= PATH_MAX ? NULL : fdopendir(fd);
    if (!folder)
        return EBUSY;
    fd_take(&fd);
    int refusal = 0;
    for (const struct dirent *entry; !refusal && (errno = 0, entry = readdir(folder));) {
        const char *name = entry->d_name;
        struct stat info = {.st_mode = (mode_t)DTTOIF(entry->d_type)};
        if (text_equal(name, ".") || text_equal(name, ".."))
            continue;
        const void *mark = arena_mark();
        refusal = !info.st_mode && fstatat(dirfd(folder), name, &info, AT_SYMLINK_NOFOLLOW) < 0
                      ? EBUSY
                      : held_refusal_to_move(path_join(from, name), path_join(to, name),
                                             S_ISDIR(info.st_mode));
        arena_release(mark);
    }
    refusal = refusal ? refusal : errno;
    closedir(folder);
    return refusal;
}

int held_refusal_to_move(const char *from, const char *to, bool is_folder)
{
    int refusal = holds_own_folder(from) ? EBUSY : held_refusal(OP_DELETE, from, is_folder);
    if (refusal || (refusal = held_refusal(OP_CREATE, to, is_folder)))
        return refusal;
    return is_folder &&
                   (grant_holds_within(&plan->grant, from) || grant_holds_within(&plan->grant, to))
               ? refusal_below(from, to)
               : 0;
}
