#include "monitor/staging/commit.h"

#include "base/fd.h"
#include "base/interrupt.h"
#include "base/warning.h"
#include "monitor/staging/commit_lock.h"
#include "monitor/staging/conflicts.h"
#include "monitor/staging/draft.h"
#include "monitor/staging/migrate.h"

#define AUTO_SWAPS __attribute__((cleanup(swaps_close))) Swaps

static bool fail_on(const Journal *journal, const Change *change, const char *verb)
{
    return fail_errno("cannot %s %s", verb, change_name(change, journal->workspace));
}

static bool for_each(Swaps swaps, bool (*step)(Swap *swap), const char *verb)
{
    EACH (swap, swaps) {
        interrupt_poll();
        if (!step(swap))
            return fail_on(swap->journal, swap->changes.at, verb);
    }
    return true;
}

/* For many files, one flush of the file system is far quicker than one for each. */
static bool flush(const Journal *journal, Swaps swaps)
{
    dev_t flushed = 0;
    EACH (swap, swaps) {
        if (swap->follows_sibling)
            continue;
        AUTO_PLACE place = swap_locate(swap, swap->name, swap->changes.at);
        AUTO_FD folder = openat(place.folder, ".", O_RDONLY | O_CLOEXEC);
        struct stat info;
        if (folder < 0 || fstat(folder, &info) < 0)
            continue;
        if (journal->changes.count <= FEW_CHANGES ? fsync(folder) < 0
                                                  : info.st_dev != flushed && syncfs(folder) < 0)
            return fail_on(journal, swap->changes.at, "flush");
        flushed = info.st_dev;
    }
    return true;
}

/* Fails with EAGAIN if it is another object by now, or has another mode than `from`. */
static bool change_mode(const char *path, const Stamp *object, mode_t from, mode_t to)
{
    AUTO_FD fd = open_without_links(AT_FDCWD, path, O_PATH, 0);
    Stamp now;
    if (!stamp_at(fd, "", &now) && errno != ELOOP && errno != EACCES)
        return false;
    errno = EAGAIN;
    if (!stamp_same_object(object, &now) || (now.mode != from && now.mode != to))
        return false;
    return now.mode == to || chmod(text_format("/proc/self/fd/%d", fd), to & ALLPERMS) == 0;
}

/* A folder that its owner may not write is opened for as long as the commit takes. */
static mode_t opened(mode_t mode)
{
    return S_ISDIR(mode) ? mode | S_IRWXU : mode;
}

static bool open_folders(const Journal *journal, bool is_opening)
{
    for (size_t i = 0, count = journal->changes.count; i < count; i++) {
        const Change *change = &journal->changes.at[is_opening ? i : count - 1 - i];
        mode_t closed = change->before.mode, open = opened(closed);
        if (closed != open && change_is_in_place(change) &&
            !change_mode(change->path, &change->before, is_opening ? closed : open,
                         is_opening ? open : closed) &&
            errno != EAGAIN)
            return fail_on(journal, change, "set the mode of");
    }
    return true;
}

/* Last, and deepest first, because a mode may close a folder. */
static bool set_modes(const Journal *journal, Changes changes)
{
    for (size_t i = changes.count; i-- > 0;) {
        interrupt_poll();
        const Change *change = &changes.at[i];
        const Stamp *object = change_is_in_place(change) ? &change->before : &change->draft;
        mode_t from = opened(object->mode), to = change->after;
        if (from == to || !(change_is_in_place(change) || S_ISDIR(to)) ||
            change_mode(change->path, object, from, S_ISDIR(to) ? to : to & (S_IFMT | ACCESSPERMS)))
            continue;
        if (errno != EAGAIN)
            return fail_on(journal, change, "set the mode of");
        if (!change->is_silent)
            warning("%s was changed outside during the commit, so its mode was not set to %o",
                    change_name(change, journal->workspace), to & ALLPERMS);
    }
    return true;
}

/* Moving a file aside and back has given it a new change time. */
static void renew_stamp(const Swap *swap, Change *change, bool was_moved)
{
    Stamp now;
    if (stamp_path(change->path, &now) && (was_moved || now.links > 1) &&
        stamp_same_mode(&change->before, &now) && swap_has_old_bytes(swap, change))
        change->before = now;
}

static void forget_applied(Journal *journal)
{
    size_t kept = 0;
    EACH (change, journal->changes)
        if (change->path)
            journal->changes.at[kept++] = *change;
    journal->changes.count = kept;
}

static bool undo(Journal *journal, Swap *swap, bool may_have_been_restored)
{
    Undone undone;
    interrupt_poll();
    if (!swap_undo(swap, &undone))
        return fail_on(journal, swap->changes.at, "put back");
    if (undone != UNDONE_TOO_LATE) {
        EACH (change, swap->changes)
            renew_stamp(swap, change,
                        change == swap->changes.at &&
                            (undone == UNDONE_RESTORED || may_have_been_restored));
        return true;
    }
    journal->is_partly_applied = true;
    if (!set_modes(journal, swap->changes))
        return false;
    EACH (change, swap->changes)
        change->path = NULL;
    return true;
}

static bool undo_swaps(Journal *journal, Swaps swaps)
{
    bool was_interrupted = journal->phase == PHASE_RESTORING;
    journal_advance(journal,
                    PHASE_RESTORING); /* a full disk must not keep the user's files aside */
    bool is_undone = true;
    EACH (swap, swaps)
        is_undone &= undo(journal, swap, was_interrupted);
    forget_applied(journal);
    return is_undone && journal_write_list(journal);
}

/* Takes the tree and the journal back to how they were before a commit began. */
static bool roll_back(Journal *journal, Swaps swaps)
{
    bool is_undone = journal->phase == PHASE_PREPARING ? for_each(swaps, draft_remove, "tidy up")
                                                       : undo_swaps(journal, swaps);
    return (is_undone && open_folders(journal, false) && journal_reset(journal)) ||
           fail_in("the commit is half undone; `cordon commit %s` or `cordon discard %s` goes on "
                   "from there",
                   journal->job->id, journal->job->id);
}

static bool confirm(Swap *swap)
{
    bool is_sound = swap_is_sound(swap);
    errno = EAGAIN;
    return is_sound;
}

/* For the steps that can still be undone. Sets `conflict` if that is why it fails. */
static bool advance(Swaps swaps, bool (*step)(Swap *swap), const char *verb, Change *conflict)
{
    EACH (swap, swaps) {
        if (commit_may_go_on() && step(swap))
            continue;
        int cause = errno;
        if (cause == ECANCELED)
            return false;
        if (cause == EAGAIN || (!swap_has_stayed(swap) && errno == EAGAIN))
            *conflict = *swap->changes.at;
        errno = cause;
        return fail_on(swap->journal, swap->changes.at, verb);
    }
    return true;
}

/* What a call says when another program has moved, replaced or closed something on its path. */
static bool may_be_conflict(int error)
{
    return error == ENOENT || error == ENOTDIR || error == EISDIR || error == ELOOP ||
           error == EACCES || error == ENXIO || error == ESTALE;
}

static bool apply_or_roll_back(Journal *journal, Swaps swaps)
{
    Change conflict = {0};
    if (!journal_advance(journal, PHASE_PREPARING))
        return fail_in("nothing was committed");
    if (open_folders(journal, true) && advance(swaps, draft_write, "write", &conflict) &&
        flush(journal, swaps) && journal_advance(journal, PHASE_SWAPPING) &&
        advance(swaps, swap_forward, "replace", &conflict) && flush(journal, swaps) &&
        advance(swaps, confirm, "check", &conflict) && journal_advance(journal, PHASE_FINISHING))
        return true;
    bool needs_check = !conflict.path && may_be_conflict(errno);
    const char *cause = text_format("%s", error_message());
    if (!roll_back(journal, swaps) || (needs_check && !conflicts_check(journal)))
        return false;
    if (conflict.path)
        return conflicts_refuse(journal, &conflict, "it was changed outside during the commit");
    return fail("%s was committed: %s", journal->is_partly_applied ? "not all" : "nothing", cause);
}

static bool remove_old(Swap *swap)
{
    const Change *top = swap->changes.at;
    if (top->before.links > 1 && S_ISREG(top->before.mode) && top->after)
        warning("%s had other hard links, which do not get its new contents",
                change_name(top, swap->journal->workspace));
    return swap_finish(swap);
}

static bool finish(Journal *journal, Swaps swaps)
{
    return (for_each(swaps, remove_old, "remove the old") && set_modes(journal, journal->changes) &&
            flush(journal, swaps) && journal_settle(journal, PHASE_COMMITTED)) ||
           fail_in("the changes are committed, but not tidied up; `cordon commit %s` does that",
                   journal->job->id);
}

static bool undo_interrupted(Journal *journal)
{
    if (journal->phase == PHASE_STAGED)
        return true;
    AUTO_SWAPS swaps = swaps_open(journal);
    return roll_back(journal, swaps);
}

static bool prepare(Journal *journal)
{
    bool is_old = journal->version < JOURNAL_VERSION;
    if (journal->phase == PHASE_FINISHING)
        return true;
    if (!(is_old ? migrate_journal(journal) : undo_interrupted(journal)))
        return false;
    bool has_changed = conflicts_rebase(journal) || is_old;
    return conflicts_check(journal) && (!has_changed || journal_write_list(journal));
}

bool commit_apply(Journal *journal)
{
    const char *id = journal->job->id;
    bool was_applied = journal->phase == PHASE_FINISHING || journal->phase == PHASE_OLD_PLACING;
    if (journal->phase == PHASE_COMMITTED || journal->phase == PHASE_EMPTY ||
        (was_applied && !journal->workspace))
        return journal_settle(journal, PHASE_COMMITTED);
    if (journal->phase == PHASE_DISCARDED)
        return fail("the changes of job %s were discarded", id);
    if (!journal->workspace)
        return fail("job %s did not end in order, so its changes are incomplete; the new files are "
                    "in %s until `cordon discard %s`",
                    id, journal_path(journal, JOB_STAGED), id);
    AUTO_FD turn = commit_lock_take(journal->changes);
    if (turn < 0 || !prepare(journal))
        return false;
    AUTO_SWAPS swaps = swaps_open(journal);
    return (journal->phase == PHASE_FINISHING || apply_or_roll_back(journal, swaps)) &&
           finish(journal, swaps);
}

bool commit_discard(Journal *journal)
{
    const char *id = journal->job->id;
    if (journal->phase == PHASE_COMMITTED)
        return fail("the changes of job %s were committed already", id);
    if (journal->phase >= PHASE_FINISHING && journal->phase < PHASE_COMMITTED)
        return fail("job %s is half committed; `cordon commit %s` finishes it", id, id);
    if (journal->phase > PHASE_STAGED && journal->phase < PHASE_FINISHING) {
        AUTO_FD turn = commit_lock_take(journal->changes);
        if (turn < 0 || !undo_interrupted(journal))
            return false;
    }
    return journal_settle(journal, PHASE_DISCARDED);
}
