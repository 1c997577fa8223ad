/* diff, commit and discard. */
#include <signal.h>
#include <stdio.h>

#include "base/fd.h"
#include "base/warning.h"
#include "cli/commands.h"
#include "monitor/run/background.h"
#include "monitor/run/conclude.h"
#include "monitor/staging/commit.h"

static bool open_journal(const Options *options, Job *job, Journal *journal)
{
    return job_open(options->operands.at[0], job) && journal_open(job, journal);
}

static cJSON *changes_document(const Journal *journal)
{
    cJSON *json = json_document();
    json_set(json, "job", json_text(journal->job->id));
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

static bool print_diff(const Options *options, const Journal *journal)
{
    AUTO_FD file =
        journal->changes.count ? openat(journal->store, JOURNAL_DIFF, O_RDONLY | O_CLOEXEC) : -1;
    AUTO_BUFFER patch = {0};
    buffer_add(&patch, "", 0);
    if (journal->changes.count && !options->summary &&
        (file < 0 || !read_up_to(file, SIZE_MAX, &patch)))
        return fail_errno("cannot read the diff; --summary lists the changes");
    AUTO_JSON *json = changes_document(journal);
    if (options->json) {
        json_set(json, "diff",
                 options->summary ? cJSON_CreateNull() : json_bytes(patch.data, patch.length));
        fputs(json_line(json), stdout);
    } else if (options->summary) {
        for (const cJSON *change = cJSON_GetObjectItem(json, "changes")->child; change;
             change = change->next)
            printf("%-8s  %s\n", json_get_text(change, "operation"),
                   text_escape(json_get_text(change, "path")));
        puts(changes_summary(journal->changes));
    } else if (isatty(STDOUT_FILENO)) {
        print_escaped(patch.data);
    } else {
        fwrite(patch.data, 1, patch.length, stdout);
    }
    return true;
}

int command_diff(const Options *options)
{
    Job job;
    Journal journal;
    if (!open_journal(options, &job, &journal) || !journal_read_list(&journal))
        return conclude_with_error(options);
    if (!journal.workspace && journal.phase != PHASE_EMPTY) {
        fail("the changes of job %s were %s", job.id,
             journal.phase == PHASE_COMMITTED   ? "committed"
             : journal.phase == PHASE_DISCARDED ? "discarded"
                                                : "never completed");
        return conclude_with_error(options);
    }
    if (!print_diff(options, &journal))
        return conclude_with_error(options);
    fflush(stdout);
    EACH (change, journal.changes)
        if (change->refusal)
            say("commit will refuse %s: %s", change_name(change, journal.workspace),
                change->refusal);
    if (!options->json && !options->summary)
        say("%s", changes_summary(journal.changes));
    return 0;
}

static int settle(const Options *options, bool (*action)(Journal *journal), const char *done)
{
    Job job;
    Journal journal;
    signal(SIGXFSZ, SIG_IGN);
    if (!open_journal(options, &job, &journal))
        return conclude_with_error(options);
    /* Until a commit has begun, nothing in the list is needed to drop the changes. */
    if (!journal_read_list(&journal) && (action != commit_discard || journal.phase != PHASE_STAGED))
        return conclude_with_error(options);
    bool was_settled = journal.phase == PHASE_COMMITTED || journal.phase == PHASE_DISCARDED;
    if (!settle_interruptibly(action, &journal))
        return conclude_with_error(options);
    AUTO_JSON *json = changes_document(&journal);
    json_set(json, "status", json_text(done));
    if (options->json)
        fputs(json_line(json), stdout);
    else
        say("%s: %s", done,
            was_settled ? "that was done already" : changes_summary(journal.changes));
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
