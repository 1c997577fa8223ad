#include "monitor/staging/conflicts.h"

#include "base/fd.h"
#include "base/replace.h"
#include "base/tree.h"
#include "monitor/writes/targets.h"

enum { MOST_SAID = 20 };

static bool is_empty_placeholder(const char *path, const Stamp *stamp)
{
    Strings names = {0};
    return target_is_placeholder(stamp) &&
           (!S_ISDIR(stamp->mode) || (tree_names(AT_FDCWD, path, &names) && !names.count));
}

/* Returns whether anything is left to do. */
static bool rebase(Change *change, const Stamp *now)
{
    bool is_new = !change->before.mode;
    if (!now->mode)
        return change->after && !(change->is_silent && !is_new);
    if (change->is_silent && S_ISDIR(now->mode) && S_ISDIR(change->after)) {
        change->before = *now;
        change->after = now->mode;
        return (now->mode & S_IRWXU) != S_IRWXU;
    }
    if (is_new && S_ISDIR(now->mode) && now->mode == change->after)
        return false;
    if (is_new && is_empty_placeholder(change->path, now))
        change->before = *now;
    return true;
}

bool conflicts_rebase(Journal *journal)
{
    Changes *changes = &journal->changes;
    const char *absent = NULL; /* a folder in which there is nothing to look for */
    size_t kept = 0;
    bool has_changed = false;
    EACH (change, *changes) {
        Stamp before = change->before, now = {0};
        bool is_plain_edit = before.mode && change->after && !change->is_silent;
        bool is_known =
            !change->refusal && !is_plain_edit &&
            ((absent && path_within(change->path, absent)) || stamp_path(change->path, &now));
        if (is_known && !now.mode && !(absent && path_within(change->path, absent)))
            absent = change->path;
        bool is_left = !is_known || rebase(change, &now);
        has_changed |= !is_left || !stamp_untouched(&before, &change->before);
        if (is_left)
            changes->at[kept++] = *change;
    }
    changes->count = kept;
    return has_changed;
}

static const char *folder_conflict(Changes changes, const Change *change)
{
    Strings names = {0};
    if (!S_ISDIR(change->after) && !tree_names(AT_FDCWD, change->path, &names))
        return "it cannot be listed";
    EACH (name, names)
        if (!changes_find(changes, path_join(change->path, *name)))
            return "something was put into it outside";
    return NULL;
}

/* The folder of the change that was looked at last, which is usually that of the next. */
typedef struct {
    const char *path, *problem;
    const Change *change;
    int fd;
} Parent;

static void enter_parent(Parent *parent, Changes changes, const char *path)
{
    if (parent->path && text_equal(parent->path, path))
        return;
    fd_close(&parent->fd);
    *parent = (Parent){path, NULL, changes_find(changes, path),
                       open_without_links(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0)};
    if (parent->fd < 0)
        parent->problem = errno == ELOOP                        ? "a folder above it became a link"
                          : errno == ENOENT || errno == ENOTDIR ? "its folder was removed outside"
                                                                : strerror(errno);
    else if (!parent->change && faccessat(parent->fd, ".", W_OK | X_OK, 0) < 0)
        parent->problem = "its folder is not writable";
}

static const char *conflict_of(Changes changes, const Change *change, const Parent *parent)
{
    const char *name = path_name(change->path);
    bool is_in_place = change_is_in_place(change);
    Stamp now;
    if (change->refusal || (parent->change && !S_ISDIR(parent->change->before.mode)))
        return change->refusal;
    if (parent->problem && (parent->fd < 0 || !is_in_place))
        return parent->problem;
    if (!stamp_at(parent->fd, name, &now))
        return strerror(errno);
    if (!stamp_untouched(&change->before, &now))
        return "it was changed outside since the run";
    if (S_ISREG(now.mode) && !is_in_place && file_has_writer(parent->fd, name))
        return "another program has it open for writing; commit again once that has closed it";
    return S_ISDIR(now.mode) ? folder_conflict(changes, change) : NULL;
}

static void say_conflict(const Journal *journal, const Change *change, const char *reason)
{
    say("cannot commit %s (%s): %s", change_name(change, journal->workspace),
        change_operation(change), reason);
}

static bool refuse(const Journal *journal, size_t count)
{
    const char *id = journal->job->id;
    return fail_with(EXIT_REFUSED,
                     "%zu change%s refused, so %s; `cordon diff %s` shows them all and `cordon "
                     "discard %s` drops them",
                     count, count == 1 ? " is" : "s are",
                     journal->is_partly_applied ? "the rest is not applied" : "none is applied", id,
                     id);
}

bool conflicts_check(const Journal *journal)
{
    Parent parent = {.fd = -1};
    size_t count = 0;
    EACH (change, journal->changes) {
        enter_parent(&parent, journal->changes, path_parent(change->path));
        const char *reason = conflict_of(journal->changes, change, &parent);
        if (reason && ++count <= MOST_SAID)
            say_conflict(journal, change, reason);
    }
    fd_close(&parent.fd);
    return count == 0 || refuse(journal, count);
}

bool conflicts_refuse(const Journal *journal, const Change *change, const char *reason)
{
    say_conflict(journal, change, reason);
    return refuse(journal, 1);
}
