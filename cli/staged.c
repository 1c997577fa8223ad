/* diff, commit and discard. */
#include <signal.h>
#include <stdio.h>

#include "base/fd.h"
#include "base/warning.h"
#include "cli/commands.h"
#include "monitor/jobs/state.h"
#include "monitor/run/background.h"
#include "monitor/run/conclude.h"
#include "monitor/sessions/review.h"
#include "monitor/staging/choose.h"
#include "monitor/staging/commit.h"

/* The paths follow the job's ID, which a session has none of. */
static Strings paths_of(const Options *options)
{
    size_t skipped = !options->session;
    return (Strings){options->operands.count ? options->operands.at + skipped : NULL,
                     options->operands.count - skipped};
}

static bool open_review(const Options *options, Review *review)
{
    *review = (Review){.journal.store = -1};
    if (options->session)
        return session_find(options->session, &review->session) && review_open(review);
    const char *id = options->operands.at[0];
    Strings sessions = {0};
    if (!state_is_id(id) && sessions_list(&sessions) && strings_have(sessions, id))
        return fail("%s is a session, not a job; write --session %s", id, id);
    return job_open(id, &review->job) && journal_open(&review->job, &review->journal);
}

static cJSON *changes_document(const Options *options, const Journal *journal)
{
    cJSON *json = json_document();
    json_set(json, "job", json_text(options->session ? NULL : journal->job->id));
    if (options->session)
        json_set(json, "session", json_text(options->session));
    json_set(json, "changes", changes_json(journal->changes, journal->workspace));
    json_set(json, "warnings", json_strings(warnings_given()));
    return json;
}

/* The command chose these bytes, so on a terminal they may not hide or repaint anything. */
static void print_escaped(const char *line)
{
    for (size_t length; *line; line += length) {
        length = strcspn(line, "\t\n");
        fputs(text_escape(text_copy(line, length)), stdout);
        if (line[length])
            putchar(line[length++]);
    }
}

static void print_diff(const Options *options, const Journal *journal, const Buffer *patch)
{
    AUTO_JSON *json = changes_document(options, journal);
    if (options->json) {
        json_set(json, "diff",
                 options->summary ? cJSON_CreateNull() : json_bytes(patch->data, patch->length));
        fputs(json_line(json), stdout);
    } else if (options->summary) {
        for (const cJSON *change = cJSON_GetObjectItem(json, "changes")->child; change;
             change = change->next)
            printf("%-8s  %s\n", json_get_text(change, "operation"),
                   text_escape(json_get_text(change, "path")));
        puts(changes_summary(journal->changes));
    } else if (isatty(STDOUT_FILENO)) {
        print_escaped(patch->data);
    } else {
        fwrite(patch->data, 1, patch->length, stdout);
    }
}

static bool read_jobs_changes(Journal *journal)
{
    return journal_read_list(journal) &&
           (journal->workspace || journal->phase == PHASE_EMPTY ||
            fail("the changes of job %s were %s", journal->job->id,
                 journal->phase == PHASE_COMMITTED   ? "committed"
                 : journal->phase == PHASE_DISCARDED ? "discarded"
                                                     : "never completed"));
}

static bool make_diff(const Options *options, Review *review)
{
    Journal *journal = &review->journal;
    if (!open_review(options, review) ||
        !(options->session ? review_collect(review) : read_jobs_changes(journal)) ||
        !choose_changes(journal, paths_of(options)))
        return false;
    return !options->session || options->summary || review_store_diff(review);
}

/* A slow reader must not keep the session's commands waiting, so the patch is read first. */
int command_diff(const Options *options)
{
    Review review;
    const Journal *journal = &review.journal;
    AUTO_BUFFER patch = {0};
    buffer_add(&patch, "", 0);
    bool is_made = make_diff(options, &review) &&
                   (!journal->changes.count || options->summary || choose_diff(journal, &patch) ||
                    fail_errno("cannot read the diff; --summary lists the changes"));
    if (options->session) {
        review_finish(&review);
        session_release(&review.session);
    }
    if (!is_made)
        return conclude_with_error(options);
    print_diff(options, journal, &patch);
    fflush(stdout);
    EACH (change, journal->changes)
        if (change->refusal)
            say("commit will refuse %s: %s", change_name(change, journal->workspace),
                change->refusal);
    if (!options->json && !options->summary)
        say("%s", changes_summary(journal->changes));
    return 0;
}

static bool read_for_settling(const Options *options, Review *review, bool is_commit)
{
    const Session *session = &review->session;
    Journal *journal = &review->journal;
    if (options->session && session_is_busy(session))
        return fail_with(EXIT_UNFINISHED,
                         "a command is running in session %s; wait for it, or stop it (`cordon "
                         "jobs` lists those in the background)",
                         session->name);
    if (options->session && is_commit && session->write_mode == WRITE_EPHEMERAL)
        return fail("session %s is ephemeral, so its changes cannot be committed", session->name);
    /* Until a commit has begun, nothing in the list is needed to drop the changes. */
    if (!(options->session ? review_collect(review) : journal_read_list(journal)))
        return !is_commit && journal->phase == PHASE_STAGED;
    bool is_new_list =
        journal->phase == PHASE_STAGED && (options->session || paths_of(options).count);
    if (!is_commit || journal->phase == PHASE_DISCARDED ||
        (!journal->workspace && journal->phase != PHASE_EMPTY))
        return true;
    return choose_changes(journal, paths_of(options)) &&
           (!is_new_list || journal_write_list(journal));
}

static int settle(const Options *options, bool (*action)(Journal *journal), const char *done)
{
    Review review;
    Journal *journal = &review.journal;
    signal(SIGXFSZ, SIG_IGN);
    if (!open_review(options, &review))
        return conclude_with_error(options);
    bool is_read = read_for_settling(options, &review, action == commit_apply);
    bool was_settled = journal->phase == PHASE_COMMITTED || journal->phase == PHASE_DISCARDED;
    bool is_done = is_read && settle_interruptibly(action, journal);
    if (options->session)
        review_finish(&review);
    if (!is_done)
        return conclude_with_error(options);
    if (options->session)
        review_remove_if_spent(&review.session);
    AUTO_JSON *json = changes_document(options, journal);
    json_set(json, "status", json_text(done));
    if (options->json)
        fputs(json_line(json), stdout);
    else
        say("%s: %s%s", done,
            was_settled ? "that was done already" : changes_summary(journal->changes),
            journal->has_committed_part
                ? text_format("; still staged: %s", changes_summary(journal->held))
                : "");
    return 0;
}

int command_commit(const Options *options)
{
    return settle(options, commit_apply, "committed");
}

int command_discard(const Options *options)
{
    return settle(options, commit_discard, "discarded");
}
