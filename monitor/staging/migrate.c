#include "monitor/staging/migrate.h"

#include "base/contents.h"
#include "base/fd.h"
#include "base/replace.h"
#include "base/tree.h"

static bool remove_drafts(const Journal *journal, const Change *change)
{
    const char *draft =
        text_format(DRAFT_PREFIX "%s-%td", journal->job->id, change - journal->changes.at);
    AUTO_FD folder = open_parent_without_links(change->path);
    return folder < 0 ||
           (tree_remove(folder, draft) && tree_remove(folder, text_format("%s-again", draft))) ||
           fail_errno("cannot tidy up %s", change->path);
}

static bool is_placed(const Journal *journal, const Change *change, const Stamp *now)
{
    if (now->mode != (change->after & (S_IFMT | ACCESSPERMS)) || now->size != change->size)
        return false;
    AUTO_FD real = contents_open(AT_FDCWD, change->path, now->mode);
    AUTO_FD staged = contents_open(journal->store, change->source, now->mode);
    return contents_equal(real, staged, now->mode);
}

/* A commit made a folder with no rights but its owner's, or opened one to its owner, and set the
 * final mode last. */
static bool is_folder_in_progress(const Change *change, const Stamp *now, Phase phase)
{
    if (S_ISDIR(change->before.mode) && now->mode == (change->before.mode | S_IRWXU))
        return true;
    return phase == PHASE_OLD_PLACING && S_ISDIR(change->after) &&
           (now->mode == change->after || (now->mode & ~(mode_t)S_ISGID) == (S_IFDIR | S_IRWXU));
}

/* Returns whether anything is left to do. */
static bool catch_up(const Journal *journal, Change *change)
{
    Stamp now;
    if (!stamp_path(change->path, &now))
        return true;
    if (S_ISDIR(now.mode) && is_folder_in_progress(change, &now, journal->phase)) {
        change->before = now;
        change->is_silent = false;
    }
    if (journal->phase == PHASE_PREPARING || S_ISDIR(now.mode))
        return true;
    if (!now.mode || stamp_same_mode(&change->before, &now)) {
        change->before = now;
        return now.mode || change->after;
    }
    return !is_placed(journal, change, &now);
}

bool migrate_journal(Journal *journal)
{
    bool was_interrupted = journal->phase != PHASE_STAGED;
    size_t kept = 0;
    EACH (change, journal->changes)
        if (was_interrupted && !remove_drafts(journal, change))
            return false;
    EACH (change, journal->changes) {
        bool was_only_touched = change->is_silent && !S_ISDIR(change->after);
        if (!was_only_touched && (!was_interrupted || catch_up(journal, change)))
            journal->changes.at[kept++] = *change;
    }
    journal->changes.count = kept;
    journal->is_partly_applied = journal->phase > PHASE_PREPARING;
    return true;
}
