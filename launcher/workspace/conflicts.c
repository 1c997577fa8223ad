#include "launcher/workspace/conflicts.h"

#include "base/fd.h"
#include "base/tree.h"

enum { MOST_SAID = 20 };

static int compare_to_change(const void *path, const void *change)
{
    return path_compare(path, ((const Change *)change)->path);
}

static const Change *change_at(Changes changes, const char *path)
{
    return bsearch(path, changes.at, changes.count, sizeof *changes.at, compare_to_change);
}

static bool has_same_contents(const Stamp *a, const Stamp *b)
{
    return a->mode == b->mode && a->inode == b->inode && a->size == b->size &&
           a->mtime_ns == b->mtime_ns;
}

/* A folder's times move with what is in it, and a commit opens it to its owner. */
static bool is_untouched(const Stamp *before, const Stamp *now)
{
    if (S_ISDIR(before->mode))
        return (before->mode | S_IRWXU) == (now->mode | S_IRWXU);
    return has_same_contents(before, now) && before->ctime_ns == now->ctime_ns;
}

static const char *folder_conflict(Changes changes, const Change *change)
{
    Strings names = {0};
    if (!S_ISDIR(change->after) && !tree_names(AT_FDCWD, change->path, &names))
        return "it cannot be listed";
    EACH (name, names)
        if (!change_at(changes, path_join(change->path, *name)))
            return text_format("%s was put into it outside", *name);
    return NULL;
}

/* An unwritable folder would only show once the commit was half done. */
static const char *parent_conflict(Changes changes, const Change *change)
{
    const char *parent = path_parent(change->path);
    if (change_at(changes, parent) || (S_ISDIR(change->before.mode) && S_ISDIR(change->after)))
        return NULL;
    if (access(parent, W_OK | X_OK) == 0)
        return NULL;
    return errno == ENOENT || errno == ENOTDIR ? "its folder was removed outside"
                                               : "its folder is not writable";
}

static const char *conflict_of(Changes changes, const Change *change)
{
    const Change *parent = change_at(changes, path_parent(change->path));
    const Stamp *before = &change->before;
    Stamp now;
    if (change->refusal || (parent && !S_ISDIR(parent->before.mode)))
        return change->refusal;
    if (!stamp_path(change->path, &now))
        return errno == ELOOP ? "a folder above it became a link" : strerror(errno);
    if (!now.mode && !change->after)
        return NULL;
    if (!is_untouched(before, &now))
        return "it was changed outside since the run";
    const char *inside = S_ISDIR(before->mode) ? folder_conflict(changes, change) : NULL;
    return inside ? inside : parent_conflict(changes, change);
}

bool conflicts_check(const Journal *journal)
{
    size_t count = 0;
    EACH (change, journal->changes) {
        const char *reason = conflict_of(journal->changes, change);
        if (reason && ++count <= MOST_SAID)
            say("cannot commit %s (%s): %s", path_relative(change->path, journal->workspace),
                change_operation(change), reason);
    }
    const char *id = journal->job->id;
    return count == 0 ||
           fail_with(EXIT_REFUSED,
                     "%zu change%s refused, so none is applied; `cordon diff %s` shows "
                     "them all and `cordon discard %s` drops them",
                     count, count == 1 ? " is" : "s are", id, id);
}

bool conflicts_check_remaining(const Change *change)
{
    Stamp now;
    if (stamp_path(change->path, &now) && (!now.mode || has_same_contents(&change->before, &now) ||
                                           (S_ISDIR(now.mode) && S_ISDIR(change->before.mode))))
        return true;
    return fail_with(
        EXIT_REFUSED,
        "%s was changed after the commit was interrupted; move it away and commit again",
        change->path);
}
