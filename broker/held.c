#include "broker/held.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>

#include "base/error.h"
#include "base/fd.h"
#include "policy/grant/judge.h"

#define UNLINKED " (deleted)" /* what /proc adds to the last name of such a file */

typedef struct {
    const char *path;
    int fd;
    struct stat info;
} Anchor;

static const SandboxSpec *spec;
static const BrokeredFiles *plan;
static VEC(Anchor) anchors;
static Strings far_folders;
static char first_refused[PATH_MAX];

bool held_begin(const SandboxSpec *sandbox, const BrokeredFiles *files)
{
    spec = sandbox;
    plan = files;
    EACH (path, files->anchors) {
        Anchor anchor = {*path, open_without_links(AT_FDCWD, *path, O_PATH, 0)};
        if (anchor.fd >= 0 && fstat(anchor.fd, &anchor.info) == 0)
            PUSH(anchors, anchor);
        else if (errno != ENOENT)
            return fail_errno("%s", *path);
    }
    EACH (step, spec->steps)
        if (files->judges_reads && step->ops && !(step->ops & OPS_WRITING) &&
            !grant_holds_within(&files->grant, step->target))
            PUSH(far_folders, step->target);
    return true;
}

/* Landlock's rules follow a granted folder that another program moves, and so must the globs. */
static const char *as_granted(const char *path)
{
    EACH (anchor, anchors) {
        struct stat there;
        if (path_within(path, anchor->path) ||
            (stat(anchor->path, &there) == 0 && there.st_ino == anchor->info.st_ino &&
             there.st_dev == anchor->info.st_dev))
            continue;
        char now[PATH_MAX + 1] = "";
        if (readlink(text_format("/proc/self/fd/%d", anchor->fd), now, PATH_MAX) > 0 &&
            path_within(path, now))
            return path_rebase(path, now, anchor->path);
    }
    return path;
}

bool held_has_rule_by_name(unsigned ops, const char *path)
{
    EACH (step, spec->steps)
        if (step->ops & ops && path_within(path, step->target))
            return true;
    return false;
}

bool held_has_rule(Operation op, const char *path)
{
    return held_has_rule_by_name(op, as_granted(path));
}

bool held_is_far_from(const char *path)
{
    return paths_around(far_folders, path);
}

const char *held_root(const char *path)
{
    path = as_granted(path);
    return paths_around(plan->own, path) ? NULL : paths_around(plan->roots, path);
}

static bool is_held(Operation op, const char *path, bool is_folder)
{
    return grant_judge(&plan->grant, BY_COMMIT, op, path, is_folder).is_final ||
           (text_ends(path, UNLINKED) &&
            is_held(op, text_copy(path, strlen(path) - strlen(UNLINKED)), is_folder));
}

static int refusal_of(Operation op, const char *path, bool is_folder)
{
    if (*path != '/' || paths_around(plan->own, path) || !is_held(op, path, is_folder))
        return 0;
    if (op == OP_DELETE && !is_held(OP_CREATE, path_parent(path), true))
        return EBUSY;
    return is_held(OP_READ, path, is_folder) ? EACCES : EROFS;
}

int held_refusal_by_rule(Operation op, const char *path, bool is_folder)
{
    path = as_granted(path);
    return held_has_rule_by_name(op, path) ? refusal_of(op, path, is_folder) : EACCES;
}

int held_refusal(Operation op, const char *path, bool is_folder)
{
    return op == OP_CREATE && anchors.count ? held_refusal_by_rule(op, path, is_folder)
                                            : refusal_of(op, as_granted(path), is_folder);
}

int held_refusal_to_make(const char *path, mode_t type)
{
    int refusal = held_refusal(OP_CREATE, path, S_ISDIR(type));
    if (refusal && !*first_refused && !held_refusal(OP_CREATE, path_parent(path), true)) {
        Answer answer = grant_judge(&plan->grant, BY_COMMIT, OP_CREATE, path, S_ISDIR(type));
        if (answer.is_final)
            snprintf(first_refused, sizeof first_refused, "%s: %s (take that step %s)", path,
                     answer.reason,
                     grant_glob_refusal(&plan->grant, OP_CREATE, path, S_ISDIR(type))
                         ? "in a run without that glob"
                         : "outside cordon");
    }
    return !refusal && S_ISLNK(type) ? held_refusal(OP_CREATE, path, true) : refusal;
}

const char *held_take_first_refused(void)
{
    static bool is_taken;
    if (is_taken || !*first_refused)
        return NULL;
    is_taken = true;
    return first_refused;
}

static bool holds_own_folder(const char *path)
{
    EACH (own, plan->own)
        if (path_within(*own, path))
            return true;
    return false;
}

/* Nothing that this command does can change the folder meanwhile: the broker does one thing at a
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
        refusal =
            !info.st_mode && fstatat(dirfd(folder), name, &info, AT_SYMLINK_NOFOLLOW) < 0
                ? EBUSY
                : held_refusal_to_move(path_join(from, name), path_join(to, name), info.st_mode);
        arena_release(mark);
    }
    refusal = refusal ? refusal : errno;
    closedir(folder);
    return refusal;
}

int held_refusal_to_move(const char *from, const char *to, mode_t type)
{
    int refusal =
        holds_own_folder(as_granted(from)) ? EBUSY : held_refusal(OP_DELETE, from, S_ISDIR(type));
    if (refusal || (refusal = held_refusal_to_make(to, type)) || !S_ISDIR(type))
        return refusal;
    bool may_hold = grant_holds_within(&plan->grant, as_granted(from)) ||
                    grant_holds_within(&plan->grant, as_granted(to));
    if (!may_hold || (refusal = refusal_below(from, to)))
        return refusal;
    /* Another run could add such a name after the search. On EXDEV, mv copies. */
    return grant_protects_more_below(&plan->grant, as_granted(to), as_granted(from)) ? EXDEV : 0;
}
