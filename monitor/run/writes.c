#include "monitor/run/writes.h"

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/jobs/state.h"
#include "monitor/plan/masks.h"
#include "monitor/run/run.h"
#include "monitor/staging/collect.h"
#include "monitor/staging/commit.h"
#include "monitor/staging/diff.h"

bool writes_need_job(const Launch *launch)
{
    WriteMode mode = launch->options->write_mode;
    return mode != WRITE_DIRECT && (mode != WRITE_EPHEMERAL || !stage_fits_in_memory());
}

static bool open_store(Launch *launch)
{
    Sandbox *sandbox = &launch->sandbox;
    Journal *journal = &launch->writes.journal;
    if (!stage_find_layers(launch->grant, &sandbox->layers))
        return false;
    sandbox->grant = stage_widen(launch->grant);
    sandbox->is_staged = true;
    launch->supervisor.options.sends_root = true;
    if (!writes_need_job(launch))
        return true;
    if (!launch->job.id && !launch_make_job(launch))
        return false;
    sandbox->store = resolve(state_path(text_format("jobs/%s/" JOB_STAGED, launch->job.id))).real;
    if (mkdirat(launch->job.folder, JOB_STAGED, 0700) == 0)
        journal->store = openat(launch->job.folder, JOB_STAGED, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (journal->store < 0)
        return fail_errno("cannot create %s", sandbox->store);
    journal_reserve(journal);
    return true;
}

static void take_snapshot(Launch *launch)
{
    Strings ignored = {0};
    if (launch->report.path)
        PUSH(ignored, launch->report.path);
    if (launch->spool.path)
        PUSH(ignored, launch->spool.path);
    snapshot_take(&launch->writes.snapshot, launch->grant, ignored);
}

bool writes_open(Launch *launch)
{
    const Grant *grant = launch->grant;
    Writes *writes = &launch->writes;
    bool is_direct = launch->options->write_mode == WRITE_DIRECT;
    if (!is_direct && !open_store(launch))
        return false;
    if (grant->confined && !covers_make_own_folders(grant))
        return false;
    if (is_direct && launch->options->changes)
        take_snapshot(launch);
    if (!grant->confined || !targets_create(grant, &writes->targets))
        return !grant->confined;
    if (!is_direct)
        stage_open(&writes->stage, launch->sandbox.layers);
    resolve_begin_budget();
    launch->sandbox.covers = covers_find(grant);
    return resolve_end_budget();
}

bool writes_begin(Launch *launch)
{
    Writes *writes = &launch->writes;
    if (!launch->sandbox.is_staged)
        return true;
    if (writes->journal.store < 0)
        writes->journal.store =
            openat(launch->supervisor.root, launch->sandbox.plan.own + 1, O_PATH | O_CLOEXEC);
    return writes->journal.store >= 0 ? stage_begin(&writes->stage, launch->grant,
                                                    writes->journal.store, launch->supervisor.root)
                                      : fail_errno("cannot reach the staged writes");
}

static void say_changes(const Launch *launch, const char *fate)
{
    Changes changes = launch->writes.journal.changes;
    if (launch->options->json ||
        (launch->options->quiet && launch->options->write_mode != WRITE_STAGED))
        return;
    EACH (change, changes)
        if (launch->options->changes && change_is_listed(changes, change))
            say("%s %s", change_operation(change),
                change_name(change, launch->grant->places.workspace));
    say("%s%s", changes_summary(changes), fate);
}

static bool keep_for_review(Launch *launch)
{
    Journal *journal = &launch->writes.journal;
    const char *id = launch->job.id;
    if (!journal->changes.count) {
        say_changes(launch, text_format("; job %s has nothing to commit", id));
        return journal_settle(journal, PHASE_EMPTY);
    }
    if (!journal_write_list(journal))
        return false;
    if (!diff_store(journal, launch->grant, &launch->redactor))
        say_error();
    say_changes(launch,
                text_format("; staged as job %s for `cordon diff`, `commit` or `discard`", id));
    return true;
}

static bool commit_now(Launch *launch)
{
    Journal *journal = &launch->writes.journal;
    if (journal_write_list(journal) && commit_apply(journal)) {
        if (launch->options->changes)
            say_changes(launch, "; committed");
        return true;
    }
    outcome_from_error(&launch->outcome);
    if (journal->phase == PHASE_STAGED)
        diff_store(journal, launch->grant, &launch->redactor);
    return true;
}

/* The changes could not be read. Those that were wanted stay where they can be copied from. */
static bool give_up(Launch *launch, bool are_wanted)
{
    launch->writes.journal.changes.count = 0;
    if (are_wanted)
        return fail_in("nothing was applied; the new files are in %s until `cordon discard %s`",
                       launch->sandbox.store, launch->job.id);
    say_error();
    return !writes_need_job(launch) || commit_discard(&launch->writes.journal);
}

static bool collect_staged(Launch *launch)
{
    Writes *writes = &launch->writes;
    if (writes_need_job(launch))
        journal_release_reserve(&writes->journal);
    bool is_read = collect_changes(&writes->stage, launch->grant, writes->journal.store,
                                   &writes->journal.changes);
    stage_close(&writes->stage);
    targets_remove_unused(&writes->targets);
    journal_redact(&writes->journal, &launch->redactor);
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

static bool settle_staged(Launch *launch)
{
    Journal *journal = &launch->writes.journal;
    Outcome *outcome = &launch->outcome;
    WriteMode mode = launch->options->write_mode;
    bool has_succeeded = outcome->status == STATUS_EXITED && outcome->exit_status == 0;
    bool is_not_its_fault = mode == WRITE_ATOMIC && outcome->error;
    if (mode == WRITE_ATOMIC && !has_succeeded && outcome->exit_status == 0)
        outcome->exit_status =
            EXIT_SIGNAL_BASE + SIGTERM; /* it was stopped, and 0 means committed */
    if (launch->has_started && journal->store >= 0) {
        warn_of_overlay(outcome);
        if (!collect_staged(launch))
            return give_up(launch, mode == WRITE_STAGED || (mode == WRITE_ATOMIC && has_succeeded));
        if (mode == WRITE_STAGED || (is_not_its_fault && journal->changes.count))
            return keep_for_review(launch);
        if (mode == WRITE_ATOMIC && has_succeeded)
            return commit_now(launch);
        if (journal->changes.count)
            say_changes(launch, mode == WRITE_ATOMIC ? "; discarded, because the command failed"
                                                     : "; discarded");
    }
    return !writes_need_job(launch) || !launch->job.id || commit_discard(journal);
}

static void report_appeared(Launch *launch)
{
    Strings paths = covers_find_appeared(launch->grant, &launch->sandbox.covers);
    EACH (path, paths) {
        const char *name = path_relative(*path, launch->grant->places.workspace);
        PUSH(launch->writes.appeared, name);
        say("%s matches `protect` but appeared during the run, so it was not protected; look at it "
            "before you trust it (--write-mode atomic would have refused it)",
            name);
    }
}

void writes_finish(Launch *launch)
{
    Writes *writes = &launch->writes;
    writes->journal.job = &launch->job;
    writes->journal.workspace = launch->grant->places.workspace;
    if (launch->sandbox.is_staged && !settle_staged(launch))
        outcome_from_error(&launch->outcome);
    targets_remove_unused(&writes->targets);
    if (launch->sandbox.is_staged) {
        if (launch->job.id)
            jobs_trim();
        return;
    }
    if (launch->has_started && writes->snapshot.grant) {
        writes->journal.changes = snapshot_compare(&writes->snapshot);
        say_changes(launch, "");
    }
    if (launch->has_started && launch->grant->confined)
        report_appeared(launch);
}

void writes_explain_failure(const Launch *launch)
{
    if (launch->writes.journal.phase == PHASE_COMMITTED && launch->writes.journal.changes.count)
        warning("the command succeeded and its changes were committed; the failure came later");
}
