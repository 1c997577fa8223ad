#include "monitor/sessions/review.h"

#include "base/fd.h"
#include "base/tree.h"
#include "base/warning.h"
#include "monitor/secrets/secrets.h"
#include "monitor/sessions/own_globs.h"
#include "monitor/sessions/uncover.h"
#include "monitor/sessions/view.h"
#include "monitor/staging/collect.h"
#include "monitor/staging/diff.h"
#include "monitor/staging/upper.h"
#include "policy/grant/decide.h"

enum { MOST_TRIES = 5 };

static bool has_progress(const Session *session)
{
    return faccessat(session->folder, JOURNAL_PROGRESS, F_OK, 0) == 0;
}

/* A commit or discard of everything has ended, and the session begins again. */
static bool start_afresh(Journal *journal)
{
    fd_close(&journal->store);
    return (tree_remove(journal->job->folder, JOB_STAGED) ||
            fail_errno("cannot remove the staged changes")) &&
           journal_reset(journal);
}

static bool open_journal(Review *review)
{
    const Session *session = &review->session;
    review->job = (Job){text_format(JOURNAL_SESSION "%s", session->name), session->folder, -1};
    if (!make_folders(session->folder, JOB_STAGED, 0700))
        return fail_errno("cannot create %s/" JOB_STAGED, session->path);
    return journal_open(&review->job, &review->journal) &&
           (review->journal.phase == PHASE_STAGED || journal_read_list(&review->journal));
}

static void unstage_committed(void *owner);

bool review_open(Review *review)
{
    Journal *journal = &review->journal;
    journal->store = -1;
    if (review->session.write_mode == WRITE_DIRECT)
        return fail("session %s has no staged changes; they come from --write-mode staged",
                    review->session.name);
    if (!open_journal(review) ||
        (journal->phase >= PHASE_COMMITTED && !(start_afresh(journal) && open_journal(review))))
        return false;
    review->baseline = baseline_load(journal->store);
    journal->workspace = review->session.workspace;
    journal->on_part_committed = unstage_committed;
    journal->owner = review;
    view_keep_room(journal->store);
    return true;
}

bool review_check_settled(const Session *session)
{
    if (!has_progress(session))
        return true;
    Review review = {*session};
    bool is_read = review_open(&review);
    fd_close(&review.journal.store);
    return is_read && (review.journal.phase == PHASE_STAGED ||
                       fail("a commit of session %s was interrupted; `cordon commit --session %s` "
                            "goes on from there",
                            session->name, session->name));
}

/* Collecting opens what the command left unreadable, and the next command must not see that. */
static void restore_modes(const Review *review)
{
    for (size_t i = review->collected.count; i-- > 0;) {
        const Change *change = &review->collected.at[i];
        mode_t mode = change->after;
        mode_t needed = S_ISDIR(mode) ? S_IRUSR | S_IXUSR : S_ISREG(mode) ? S_IRUSR : 0;
        if (!change->source || (mode & needed) == needed)
            continue;
        AUTO_FD fd = open_without_links(review->journal.store, change->source, O_PATH, 0);
        if (fd >= 0)
            chmod(text_format("/proc/self/fd/%d", fd), mode & ALLPERMS);
    }
}

static bool decide_grant(Review *review)
{
    Request request = options_default().request;
    request.no_skill = true;
    session_bound_request(&review->session, &request);
    return (review->grant = grant_decide(&request)) &&
           secrets_load(review->grant, false, &review->redactor);
}

static bool collect_once(Review *review, int root)
{
    Stage stage = {.baseline = &review->baseline, .index.timer.fd = -1};
    int store = review->journal.store;
    EACH (layer, review->session.layers)
        PUSH(stage.layers, (Layer){*layer, -1});
    restore_modes(review);
    review->collected = (Changes){0};
    review->hidden =
        uncover_hidden(session_is_busy(&review->session)
                           ? baseline_update(&review->baseline, store, root, review->session.layers)
                           : uncover_at_rest(&review->session, store, root, &review->baseline));
    return collect_changes(&stage, review->grant, store, &review->collected);
}

static bool is_within_any(Strings sorted, const char *path)
{
    const void *mark = arena_mark();
    while (sorted.count && !text_equal(path, "/") && !paths_find(sorted, path))
        path = path_parent(path);
    bool is_within = sorted.count && !text_equal(path, "/");
    arena_release(mark);
    return is_within;
}

/* cordon makes the folders on the way to a write target; the command could not. */
static bool is_way_to_target(const Grant *grant, const Change *change)
{
    return !change->before.mode && S_ISDIR(change->after) &&
           !(rules_ops_at(grant->view, change->path) & OPS_WRITING) &&
           rules_ops_below(grant->view, change->path) & OPS_WRITING;
}

bool review_collect(Review *review)
{
    Journal *journal = &review->journal;
    AUTO_FD root = open("/", O_PATH | O_CLOEXEC);
    if (!decide_grant(review))
        return false;
    if (journal->phase != PHASE_STAGED)
        return true;
    /* A running command may remove a folder as it is read. */
    for (int tries = 1; !collect_once(review, root); tries++)
        if (tries == MOST_TRIES || !session_is_busy(&review->session))
            return false;
    journal->version = JOURNAL_VERSION;
    journal->changes = journal->held = (Changes){0};
    EACH (change, review->collected) {
        if (is_way_to_target(review->grant, change)) {
            change->is_silent = true;
            change->refusal = NULL;
        }
        if (!is_within_any(review->hidden, change->path))
            PUSH(journal->changes, *change);
    }
    if (!own_globs_judge(review->grant, journal->store, &journal->changes))
        return false;
    journal_redact(journal, &review->redactor);
    return true;
}

bool review_store_diff(const Review *review)
{
    EACH (secret, review->grant->granted.secrets)
        if (!getenv(secret->variable))
            return fail("the diff could show the secret %s, because %s is not set here; set it, or "
                        "use --summary",
                        secret->text, secret->variable);
    return diff_store(&review->journal, review->grant, &review->redactor);
}

/* The staged folder that holds `path`, unless the user's entries are hidden there; or -1. */
static int open_staged_parent(const Review *review, const char *path)
{
    EACH (layer, review->session.layers) {
        if (!path_within(path, *layer) || text_equal(path, *layer))
            continue;
        Strings names = path_components(path_relative(path, *layer));
        AUTO_FD folder = open_without_links(
            review->journal.store, text_format("%td/upper", layer - review->session.layers.at),
            O_RDONLY | O_DIRECTORY, 0);
        for (size_t i = 0; folder >= 0 && i + 1 < names.count; i++) {
            AUTO_FD above = folder;
            folder = open_without_links(above, names.at[i], O_RDONLY | O_DIRECTORY, 0);
            if (folder >= 0 && upper_is_opaque(folder))
                fd_close(&folder);
        }
        return fd_take(&folder);
    }
    return -1;
}

/* What is committed is the user's again, and later edits to it show. */
static void unstage_committed(void *owner)
{
    Review *review = owner;
    const Journal *journal = &review->journal;
    for (size_t i = journal->changes.count; i-- > 0;) {
        const char *path = journal->changes.at[i].path;
        AUTO_FD folder = open_staged_parent(review, path);
        Stamp real;
        if (folder >= 0 && unlinkat(folder, path_name(path), 0) < 0 && errno == EISDIR)
            unlinkat(folder, path_name(path), AT_REMOVEDIR);
        if (stamp_path(path, &real))
            baseline_renew(&review->baseline, path, &real);
    }
    EACH (change, journal->held) {
        Stamp real;
        if (S_ISDIR(change->before.mode) && !change->refusal && stamp_path(change->path, &real) &&
            stamp_same_mode(&change->before, &real))
            baseline_note_own_change(&review->baseline, change->path, &real);
    }
    baseline_save(&review->baseline, journal->store);
}

/* A commit that was undone has moved files aside and back, which is no edit of the user's. */
static void forgive_moves(Review *review)
{
    EACH (change, review->journal.changes)
        if (!change->refusal && change->before.mode && !S_ISDIR(change->before.mode) &&
            change->before.ctime_ns >= baseline_since(&review->baseline, change->path))
            baseline_renew(&review->baseline, change->path, &change->before);
}

void review_finish(Review *review)
{
    Journal *journal = &review->journal;
    if (journal->phase >= PHASE_COMMITTED && !start_afresh(journal))
        warning("%s", error_message());
    if (journal->store < 0 || journal->phase != PHASE_STAGED)
        return;
    if (!journal->has_committed_part)
        forgive_moves(review);
    restore_modes(review);
    baseline_save(&review->baseline, journal->store);
    fd_close(&journal->store);
}

static bool has_changes(const Session *session)
{
    Review review = {*session};
    if (session->write_mode != WRITE_STAGED ||
        (faccessat(session->folder, JOB_STAGED, F_OK, 0) < 0 && errno == ENOENT))
        return false;
    bool is_read = review_open(&review) && review_collect(&review);
    bool has_some = !is_read || review.journal.changes.count;
    review_finish(&review);
    fd_close(&review.journal.store);
    return has_some;
}

bool review_remove_if_spent(const Session *session)
{
    return !session_is_open(session, &(pid_t){0}) && !session_is_busy(session) &&
           !has_changes(session) && session_remove(session);
}
