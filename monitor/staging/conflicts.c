#include "monitor/staging/conflicts.h"

#include "base/fd.h"
#include "base/interrupt.h"
#include "base/tree.h"
#include "monitor/staging/cancel.h"
#include "monitor/staging/inspect.h"
#include "monitor/writes/placeholder.h"

enum { MOST_SAID = 20 };

static bool is_empty_placeholder(const char *path, const Stamp *stamp)
{
    Strings names = {0};
    return is_marked_placeholder(stamp) &&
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

/* The folder of the change that was looked at last, which is usually that of the next. */
typedef struct {
    const char *path, *problem;
    const Change *change;
    int fd;
} Parent;

static void leave_parent(Parent *parent)
{
    fd_close(&parent->fd);
}

static void enter_parent(Parent *parent, Changes changes, const char *path)
{
    if (parent->path && text_equal(parent->path, path))
        return;
    leave_parent(parent);
    *parent = (Parent){path, NULL, changes_find(changes, path),
                       open_without_links(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0)};
    if (parent->fd < 0)
        parent->problem = errno == ELOOP                        ? "a folder above it became a link"
                          : errno == ENOENT || errno == ENOTDIR ? "its folder was removed outside"
                                                                : strerror(errno);
    else if (!parent->change && faccessat(parent->fd, ".", W_OK | X_OK, 0) < 0)
        parent->problem = "its folder is not writable";
}

static bool stamp_change(Parent *parent, const Change *change, Stamp *now)
{
    enter_parent(parent, (Changes){0}, path_parent(change->path));
    return parent->fd >= 0 ? stamp_at(parent->fd, path_name(change->path), now)
                           : stamp_path(change->path, now);
}

bool conflicts_rebase(Journal *journal)
{
    Changes *changes = &journal->changes;
    const char *absent = NULL; /* a folder in which there is nothing to look for */
    Parent parent = {.fd = -1};
    size_t kept = 0;
    bool has_changed = false;
    EACH (change, *changes) {
        interrupt_poll();
        Stamp before = change->before, now = {0};
        bool is_plain_edit = before.mode && change->after && !change->is_silent;
        bool is_known =
            !change->refusal && !is_plain_edit &&
            ((absent && path_within(change->path, absent)) || stamp_change(&parent, change, &now));
        if (is_known && !now.mode && !(absent && path_within(change->path, absent)))
            absent = change->path;
        bool is_left = !is_known || rebase(change, &now);
        has_changed |= !is_left || !stamp_untouched(&before, &change->before);
        if (is_left)
            changes->at[kept++] = *change;
    }
    leave_parent(&parent);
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

/* Whether a swap will move the file's change time: it is renamed itself, or another name of it. */
static bool needs_digest(const Change *change, const Parent *parent)
{
    return change->before.links != 1 || !parent->change || change_is_in_place(parent->change);
}

static const char *conflict_of(Changes changes, const Change *change, const Parent *parent,
                               uint64_t *digest)
{
    const char *name = path_name(change->path);
    bool is_in_place = change_is_in_place(change);
    int64_t size = needs_digest(change, parent) ? change->before.size : 0;
    Inspection now = {0};
    if (change->refusal || (parent->change && !S_ISDIR(parent->change->before.mode)))
        return change->refusal;
    if (parent->problem && (parent->fd < 0 || !is_in_place))
        return parent->problem;
    if (!(S_ISREG(change->before.mode) && !is_in_place ? inspect_file(parent->fd, name, size, &now)
                                                       : stamp_at(parent->fd, name, &now.stamp)))
        return strerror(errno);
    if (!stamp_untouched(&change->before, &now.stamp))
        return "it was changed outside since the run";
    if (now.has_writer)
        return "another program has it open for writing; commit again once that has closed it";
    *digest = now.digest;
    return S_ISDIR(now.stamp.mode) ? folder_conflict(changes, change) : NULL;
}

static void say_conflict(const Journal *journal, const Change *change, const char *reason)
{
    say("cannot commit %s (%s): %s", change_name(change, journal->workspace),
        change_operation(change), reason);
}

static bool refuse(const Journal *journal, size_t count)
{
    const char *id = journal->job->id;
    const char *in_part = text_starts(id, JOURNAL_SESSION) && journal->phase == PHASE_STAGED
                              ? text_format(", `cordon commit %s PATH...` applies the others,", id)
                              : "";
    return fail_with(EXIT_REFUSED,
                     "%zu change%s refused, so %s; `cordon diff %s` shows them all%s and `cordon "
                     "discard %s` drops them",
                     count, count == 1 ? " is" : "s are",
                     journal->is_partly_applied ? "the rest is not applied" : "none is applied", id,
                     in_part, id);
}

bool conflicts_check(Journal *journal)
{
    __attribute__((cleanup(leave_parent))) Parent parent = {.fd = -1};
    size_t count = 0;
    uint64_t *digest = arena_alloc((journal->changes.count + 1) * sizeof *digest);
    journal->digests = digest;
    EACH (change, journal->changes) {
        if (!commit_may_go_on())
            return false;
        enter_parent(&parent, journal->changes, path_parent(change->path));
        const char *reason = conflict_of(journal->changes, change, &parent, digest++);
        if (reason && ++count <= MOST_SAID)
            say_conflict(journal, change, reason);
    }
    return count == 0 || refuse(journal, count);
}

bool conflicts_refuse(const Journal *journal, const Change *change, const char *reason)
{
    say_conflict(journal, change, reason);
    return refuse(journal, 1);
}
