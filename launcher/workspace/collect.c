/* From an overlay's upper folder to a list of changes. There, a deleted name is the character
 * device 0:0, and a folder that replaced another is marked opaque. The cost is that of the changes,
 * whatever the size of the tree. */
#include <sys/xattr.h>

#include "base/contents.h"
#include "base/fd.h"
#include "base/tree.h"
#include "launcher/workspace/matches.h"
#include "launcher/workspace/stage.h"
#include "launcher/workspace/targets.h"

typedef struct {
    const Grant *grant;
    int store;
    int64_t began_ns;
    Changes *changes;
    VEC(Stamp) unlocked; /* staged files as they were before they were made readable */
} Collector;

static const char *forbids(const Grant *grant, Operation op, const char *path, mode_t mode)
{
    Answer answer = grant_judge(grant, grant->view, op, path, S_ISDIR(mode));
    return answer.allowed ? NULL : text_format("no %s: %s", ops_names(op).at[0], answer.reason);
}

static const char *refusal_of(const Collector *collector, const Change *change)
{
    const Grant *grant = collector->grant;
    mode_t before = change->before.mode, after = change->after;
    const char *refusal = NULL;
    if (before && !S_ISDIR(before) && change->before.ctime_ns >= collector->began_ns)
        return "it was changed outside during the run";
    if (after && !S_ISDIR(after) && matches_pass_through(&grant->globs, change->path))
        return "it would lead around a deny or protect glob";
    EACH (link, grant->globs.links)
        if (text_equal(link->path, change->path))
            return "it leads to a denied or protected path";
    if ((before & S_IFMT) == (after & S_IFMT))
        return forbids(grant, OP_EDIT, change->path, after);
    if (before)
        refusal = forbids(grant, OP_DELETE, change->path, before);
    return refusal || !after ? refusal : forbids(grant, OP_CREATE, change->path, after);
}

static void record(Collector *collector, Change change)
{
    change.refusal =
        change.is_silent && S_ISDIR(change.after) ? NULL : refusal_of(collector, &change);
    if (!change.refusal || !change.is_silent)
        PUSH(*collector->changes, change);
}

/* The command may have left a staged file unreadable. Its mode is recorded, and need not stay. */
static bool stamp_staged(Collector *collector, const char *source, Stamp *stamp)
{
    struct stat info;
    *stamp = (Stamp){0};
    if (fstatat(collector->store, source, &info, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    if (S_ISCHR(info.st_mode) || S_ISSOCK(info.st_mode))
        return true;
    *stamp = stamp_of(&info);
    EACH (earlier, collector->unlocked)
        if (earlier->inode == stamp->inode)
            stamp->mode = earlier->mode;
    mode_t needed = S_ISDIR(info.st_mode) ? S_IRUSR | S_IXUSR : S_ISREG(info.st_mode) ? S_IRUSR : 0;
    if ((info.st_mode & needed) == needed)
        return true;
    if (info.st_nlink > 1 && S_ISREG(info.st_mode))
        PUSH(collector->unlocked, *stamp);
    return fchmodat(collector->store, source, S_IRWXU, 0) == 0;
}

static bool is_opaque(const Collector *collector, const char *source)
{
    char value = 0;
    AUTO_FD folder = open_without_links(collector->store, source, O_RDONLY | O_DIRECTORY, 0);
    return fgetxattr(folder, "user.overlay.opaque", &value, 1) == 1 && value == 'y';
}

static bool is_same(const Collector *collector, const Change *change)
{
    if (change->before.mode != change->after)
        return false;
    if (S_ISDIR(change->after))
        return true;
    AUTO_FD real = contents_open(AT_FDCWD, change->path, change->after);
    AUTO_FD staged = contents_open(collector->store, change->source, change->after);
    return change->before.size == change->size && contents_equal(real, staged, change->after);
}

static bool collect(Collector *collector, const char *path, const char *source, bool has_before,
                    bool hides_before);

static bool collect_children(Collector *collector, const Change *parent, bool hides_before)
{
    Strings names = {0}, hidden = {0};
    bool was_folder = S_ISDIR(parent->before.mode), is_folder = S_ISDIR(parent->after);
    hides_before =
        was_folder && (hides_before || !is_folder || is_opaque(collector, parent->source));
    if ((is_folder && !tree_names(collector->store, parent->source, &names)) ||
        (hides_before && !tree_names(AT_FDCWD, parent->path, &hidden)))
        return fail_errno("cannot list %s", parent->path);
    EACH (name, hidden)
        PUSH(names, *name);
    paths_sort(&names);
    EACH (name, names)
        if (!collect(collector, path_join(parent->path, *name),
                     is_folder ? path_join(parent->source, *name) : NULL, was_folder, hides_before))
            return false;
    return true;
}

static bool collect(Collector *collector, const char *path, const char *source, bool has_before,
                    bool hides_before)
{
    Change change = {.path = path, .source = source};
    Stamp staged = {0};
    if ((has_before && !stamp_path(path, &change.before)) ||
        (source && !stamp_staged(collector, source, &staged)))
        return fail_errno("cannot look at %s", path);
    change.after = staged.mode;
    change.size = staged.size;
    if (!change.before.mode && !change.after)
        return true;
    change.is_silent = is_same(collector, &change);
    /* A new time matters to make, and a read-only folder must be opened to be written. */
    bool has_effect = !change.is_silent ||
                      (S_ISREG(staged.mode) && staged.mtime_ns != change.before.mtime_ns) ||
                      (S_ISDIR(staged.mode) && (staged.mode & S_IRWXU) != S_IRWXU);
    if (has_effect)
        record(collector, change);
    return collect_children(collector, &change, hides_before);
}

/* A write target that was made for the run has been removed again, with the folders above it. */
static bool add_missing_parents(Collector *collector, const char *path)
{
    const char *parent = path_parent(path);
    Stamp stamp;
    EACH (change, *collector->changes)
        if (text_equal(change->path, parent))
            return true;
    if (!stamp_path(parent, &stamp))
        return fail_errno("cannot look at %s", parent);
    if (stamp.mode || !add_missing_parents(collector, parent))
        return stamp.mode;
    mode_t mask = umask(0);
    umask(mask);
    PUSH(*collector->changes, (Change){.path = parent, .after = S_IFDIR | (0777 & ~mask)});
    return true;
}

static bool is_unused_target(Collector *collector, const char *path, const char *source)
{
    Stamp real, staged;
    Strings names;
    if (!stamp_path(path, &real) || real.mode || !stamp_staged(collector, source, &staged))
        return false;
    return S_ISDIR(staged.mode) ? tree_names(collector->store, source, &names) && !names.count
                                : staged.size == 0 && staged.mtime_ns == TARGET_UNTOUCHED_SECONDS *
                                                                             INT64_C(1000000000);
}

bool stage_collect(const Grant *grant, Strings layers, int store, int64_t began_ns,
                   Changes *changes)
{
    Collector collector = {grant, store, began_ns, changes};
    for (size_t i = 0; i < layers.count; i++) {
        const char *source = text_format("%zu/upper", i), *path = layers.at[i];
        if (faccessat(store, source, F_OK, 0) < 0 || is_unused_target(&collector, path, source))
            continue;
        if (!add_missing_parents(&collector, path) ||
            !collect(&collector, path, source, true, false))
            return fail_in("cannot read the staged changes");
    }
    return true;
}
