#include "monitor/run/writes.h"

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/jobs/state.h"
#include "monitor/plan/masks.h"
#include "monitor/run/job.h"
#include "monitor/sessions/member.h"
#include "monitor/staging/collect.h"
#include "monitor/staging/commit.h"
#include "monitor/staging/dead_mounts.h"
#include "monitor/staging/diff.h"
#include "monitor/writes/unmasked.h"

static bool plan_staging(Run *run)
{
    const Grant *grant = dead_mounts_go_around(run->grant);
    run->needs.is_staged = true;
    run->needs.grant = stage_widen(grant);
    return stage_find_layers(grant, &run->needs.layers);
}

static bool open_store(Run *run)
{
    Journal *journal = &run->writes.journal;
    if (!run->job.id && !run_make_job(run))
        return false;
    run->needs.store = resolve(state_path(text_format("jobs/%s/" JOB_STAGED, run->job.id))).real;
    if (mkdirat(run->job.folder, JOB_STAGED, 0700) == 0)
        journal->store = openat(run->job.folder, JOB_STAGED, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (journal->store < 0)
        return fail_errno("cannot create %s", run->needs.store);
    journal_reserve(journal);
    return true;
}

static void take_snapshot(Run *run)
{
    Strings ignored = {0};
    if (run->report.path)
        PUSH(ignored, run->report.path);
    if (run->spool.path)
        PUSH(ignored, run->spool.path);
    snapshot_take(&run->writes.snapshot, run->grant, ignored);
}

/* All that a rehearsal leaves out. */
static bool prepare_files(Run *run)
{
    const Grant *grant = run->grant;
    if ((run_stages_on_disk(run) && !open_store(run)) ||
        (grant->confined && !masks_make_own_folders(grant)))
        return false;
    if (!run->needs.is_staged && run->options->changes)
        take_snapshot(run);
    if (grant->confined && !targets_create(grant, &run->writes.targets))
        return false;
    run->needs.missing_arguments = run->writes.targets.arguments;
    if (run->needs.is_staged)
        stage_open(&run->writes.stage, run->needs.layers);
    return true;
}

bool writes_open(Run *run)
{
    const Grant *grant = run->grant;
    bool is_rehearsal = run->purpose == RUN_REHEARSAL;
    Lookups lookups = {0};
    run->writes.journal.job = &run->job;
    run->writes.journal.workspace = grant->places.workspace;
    if ((run->options->write_mode != WRITE_DIRECT && !plan_staging(run)) ||
        (grant->confined && !masks_check_own_folders(grant)) ||
        !(is_rehearsal ? !grant->confined || targets_check(grant) : prepare_files(run)))
        return false;
    if (grant->confined)
        run->needs.masks = masks_find(grant, is_rehearsal, &lookups);
    if (!is_rehearsal)
        run->writes.under_masks = unmasked_stamp(&run->needs.masks);
    return lookups_check(&lookups) &&
           (is_rehearsal || member_hold_back(grant, &run->needs.masks)) &&
           (rules_ops_at(run->needs.masks.rules, grant->places.cwd) != MASK_HIDDEN ||
            fail("cannot enter the working folder %s, which is denied; choose another with --cwd",
                 grant->places.cwd));
}

bool writes_begin(Run *run)
{
    Writes *writes = &run->writes;
    if (!run->needs.is_staged)
        return member_begin(&run->supervisor, &run->denied, &run->network.traffic);
    if (writes->journal.store < 0)
        writes->journal.store =
            openat(run->supervisor.root, run->sandbox->spec.scratch + 1, O_PATH | O_CLOEXEC);
    return writes->journal.store >= 0 ? stage_begin(&writes->stage, run->grant,
                                                    writes->journal.store, run->supervisor.root)
                                      : fail_errno("cannot reach the staged writes");
}

static void say_changes(const Run *run, const char *fate)
{
    Changes changes = run->writes.journal.changes;
    if (run->options->json || (run->options->quiet && run->options->write_mode != WRITE_STAGED))
        return;
    EACH (change, changes)
        if (run->options->changes && change_is_listed(changes, change))
            say("%s %s", change_operation(change),
                change_name(change, run->grant->places.workspace));
    say("%s%s", changes_summary(changes), fate);
}

static bool keep_for_review(Run *run)
{
    Journal *journal = &run->writes.journal;
    const char *id = run->job.id;
    if (!journal->changes.count) {
        say_changes(run, text_format("; job %s has nothing to commit", id));
        return journal_settle(journal, PHASE_EMPTY);
    }
    Worker worker;
    diff_launch(&worker);
    if (!journal_write_list(journal)) {
        worker_stop(&worker);
        return false;
    }
    if (!diff_store_by(&worker, journal, run->grant, &run->redactor))
        say_error();
    say_changes(run,
                text_format("; staged as job %s for `cordon diff`, `commit` or `discard`", id));
    return true;
}

static bool commit_now(Run *run)
{
    Journal *journal = &run->writes.journal;
    if (journal_write_list(journal) && commit_apply(journal)) {
        if (run->options->changes)
            say_changes(run, "; committed");
        return true;
    }
    outcome_from_error(&run->outcome);
    if (journal->phase == PHASE_STAGED)
        diff_store(journal, run->grant, &run->redactor);
    return true;
}

/* The changes could not be read. Those that were wanted stay where they can be copied from. */
static bool give_up(Run *run, bool are_wanted)
{
    run->writes.journal.changes.count = 0;
    if (are_wanted)
        return fail_in("nothing was applied; the new files are in %s until `cordon discard %s`",
                       run->needs.store, run->job.id);
    say_error();
    return !run_stages_on_disk(run) || commit_discard(&run->writes.journal);
}

static bool collect_staged(Run *run)
{
    Writes *writes = &run->writes;
    if (run_stages_on_disk(run))
        journal_release_reserve(&writes->journal);
    bool is_read = collect_changes(&writes->stage, run->grant, writes->journal.store,
                                   &writes->journal.changes);
    stage_close(&writes->stage);
    if (is_read)
        targets_warn_of_unused(&writes->targets, run->grant, &writes->journal.changes);
    /* Held through a commit, they cannot come and go under it as other runs start and end. */
    if (run->options->write_mode != WRITE_ATOMIC)
        targets_remove_unused(&writes->targets);
    journal_redact(&writes->journal, &run->redactor);
    return is_read;
}

/* Only the kernel's own root may give an overlay what these need. */
static void warn_of_overlay(const Outcome *outcome)
{
    if (outcome->status == STATUS_EXITED && outcome->exit_status)
        warning("if staging is why that failed: it cannot rename an existing folder (git mv DIR; "
                "use mv) or hard-link a file faithfully (git clone of a local path; add "
                "--no-hardlinks), and --write-mode direct can");
}

/* A commit finds a folder's placeholder in place, so one that stays empty would count as unused. */
static bool commit_and_keep_folders(Run *run)
{
    Strings made = {0};
    EACH (path, run->writes.targets.arguments) {
        const Change *change = changes_find(run->writes.journal.changes, *path);
        if (change && S_ISDIR(change->after) && !change->is_silent)
            PUSH(made, *path);
    }
    if (!commit_now(run))
        return false;
    EACH (path, made)
        if (run->outcome.exit_status == 0)
            utimensat(AT_FDCWD, *path, NULL, AT_SYMLINK_NOFOLLOW);
    return true;
}

static bool settle_staged(Run *run)
{
    Journal *journal = &run->writes.journal;
    Outcome *outcome = &run->outcome;
    WriteMode mode = run->options->write_mode;
    bool has_succeeded = outcome->status == STATUS_EXITED && outcome->exit_status == 0;

    if (mode == WRITE_ATOMIC && !has_succeeded && outcome->exit_status == 0)
        outcome->exit_status =
            EXIT_SIGNAL_BASE + SIGTERM; /* it was stopped, and 0 means committed */
    if (run->has_started && journal->store >= 0) {
        warn_of_overlay(outcome);
        if (!collect_staged(run))
            return give_up(run, mode == WRITE_STAGED || (mode == WRITE_ATOMIC && has_succeeded));
        bool is_not_its_fault =
            mode == WRITE_ATOMIC && (outcome->error || (has_succeeded && run->interrupt));
        if (mode == WRITE_STAGED || (is_not_its_fault && journal->changes.count))
            return keep_for_review(run);
        if (mode == WRITE_ATOMIC && has_succeeded)
            return commit_and_keep_folders(run);
        if (journal->changes.count)
            say_changes(run, mode == WRITE_ATOMIC ? "; discarded, because the command failed"
                                                  : "; discarded");
    }
    return !run_stages_on_disk(run) || !run->job.id || commit_discard(journal);
}

static void report_appeared(Run *run)
{
    Strings paths = masks_find_appeared(run->grant, &run->needs.masks);
    EACH (path, paths) {
        const char *name = path_relative(*path, run->grant->places.workspace);
        const char *fate = member_fate_of_appeared(*path);
        if (!fate)
            continue;
        PUSH(run->writes.appeared, name);
        say("%s matches `protect` but appeared during the run, %s", name, fate);
    }
}

static void report_unmasked(const Run *run)
{
    if (run->has_started && !run->interrupt && run->sandbox->has_own_root)
        unmasked_report(run->grant, &run->needs.masks, run->writes.under_masks, run->needs.layers);
}

static void finish(Run *run)
{
    Writes *writes = &run->writes;
    if (run->needs.is_staged) /* before a commit changes the folders */
        report_unmasked(run);
    if (run->needs.is_staged && !settle_staged(run))
        outcome_from_error(&run->outcome);
    if (run->has_started && !run->needs.is_staged)
        targets_warn_of_unused(&writes->targets, run->grant, &(Changes){0});
    targets_remove_unused(&writes->targets);
    if (run->needs.is_staged) {
        if (run->job.id)
            jobs_trim();
        return;
    }
    if (!run->has_started || run->interrupt)
        return;
    if (writes->snapshot.grant) {
        writes->journal.changes = snapshot_compare(&writes->snapshot);
        say_changes(run, "");
    }
    if (run->grant->confined && run->sandbox->spec.setup != SETUP_BROKERED) /* which held them */
        report_appeared(run);
    report_unmasked(run);
}

void writes_finish(Run *run)
{
    finish(run);
    member_finish();
}
