#include "monitor/run/carry_out.h"

#include <poll.h>

#include "base/fd.h"
#include "base/interrupt.h"
#include "base/warning.h"
#include "ipc/standby.h"
#include "monitor/jobs/kept_home.h"
#include "monitor/net/denials.h"
#include "monitor/net/network.h"
#include "monitor/plan/command.h"
#include "monitor/plan/jobserver.h"
#include "monitor/run/background.h"
#include "monitor/run/conclude.h"
#include "monitor/run/job.h"
#include "monitor/run/launch.h"
#include "monitor/run/writes.h"
#include "monitor/trace/tracer.h"

/* A signal during a short set-up is simply passed on to the command. */
enum { SET_UP_GRACE_MS = 100 };

static bool set_up(Run *run)
{
    Supervisor *supervisor = &run->supervisor;
    if (!supervisor_open(supervisor) || !writes_open(run) || !kept_home_open(&run->needs) ||
        !streams_open(&run->streams, supervisor, &run->needs))
        return false;
    run->needs.console = run->streams.pty.name;
    run->needs.shares_terminal = supervisor->terminal.fd >= 0 && !run->needs.console;
    run->needs.ignores_hangup = supervisor->ignores_hangup;
    if (!run->is_detached)
        jobserver_share(run->grant, &run->needs.kept, &run->needs.variables);
    limits_open(&run->limits, supervisor, &run->grant->granted);
    return gateway_open(&run->gateway, &run->needs) && launch_by(run, launch_sandbox);
}

/* An init that speaks before the release has failed, and knows the cause. */
static bool watch_lost_writes(Run *run)
{
    const Supervisor *supervisor = &run->supervisor;
    return lost_writes_begin(&run->lost_writes, run->sandbox, supervisor->root) ||
           poll(&(struct pollfd){supervisor->channel.fd, POLLIN, 0}, 1, 0) > 0;
}

/* The command waits until all that serves or watches it is in place. */
static bool begin_services(Run *run)
{
    tracer_begin(&run->tracer, &run->supervisor, &run->denied);
    if (run->needs.missing_arguments.count)
        run->writes.targets.originals = originals_take(run->grant);
    held_back_begin(&run->held_back, run->sandbox, run->supervisor.root);
    return streams_begin(&run->streams) && limits_begin(&run->limits) &&
           network_begin(&run->network, &run->supervisor, &run->denied) &&
           gateway_begin(run->gateway, &run->network) && writes_begin(run) &&
           watch_lost_writes(run) && run_begin_job(run);
}

static void supervise(Run *run)
{
    Supervisor *supervisor = &run->supervisor;
    say_with_patience(run);
    bool is_ready = begin_services(run);
    interrupt_handle(NULL, NULL, 0);
    run->has_started = true;
    if (is_ready)
        supervisor_release(supervisor, plan_command(run->sandbox));
    else
        supervisor_abort(supervisor);
    supervisor_wait(supervisor);
    say_with_patience(run);
    tracer_finish(&run->tracer);
    run->writes.targets.were_hidden = tracer_hid_placeholders(&run->tracer);
    streams_finish(&run->streams);
    network_finish(&run->network);
    run->outcome = supervisor->outcome;
    if (run->needs.fails_on_denied)
        network_fail_if_denied(&run->denied, &run->outcome);
}

/* A run that has failed already keeps its own status. */
static void report_lost_writes(Run *run)
{
    if (lost_writes_report(&run->lost_writes))
        return;
    if (run->outcome.exit_status == 0)
        outcome_from_error(&run->outcome);
    else
        warning("%s", error_message());
}

static void reclaim_output_files(Run *run)
{
    OutputFile *files[] = {&run->spool, &run->report};
    for (size_t i = 0; i < COUNT(files); i++)
        if (!output_file_reclaim(files[i]))
            outcome_from_error(&run->outcome);
}

/* The scratch folders last only until init is let go. */
static void tidy_up(Run *run)
{
    const Sandbox *sandbox = run->sandbox;
    if (run->supervisor.is_released)
        lost_writes_collect(&run->lost_writes);
    gateway_close(run->gateway);
    supervisor_close(&run->supervisor);
    if (sandbox && sandbox->backend->clean_up && !sandbox->backend->clean_up(sandbox))
        say("cannot remove %s: %s", sandbox->spec.scratch, strerror(errno));
    limits_finish(&run->limits, &run->outcome);
    report_lost_writes(run);
    writes_finish(run);
    reclaim_output_files(run);
}

static void take_interrupt_for_outcome(Run *run)
{
    if (journal_is_committed(&run->writes.journal))
        return;
    run->outcome.error = NULL;
    outcome_from_signal(&run->outcome, run->interrupt);
}

/* The caller gets an answer now, and a copy of this process does the rest. */
static void hand_over(void *owner)
{
    Run *run = owner;
    run->interrupt = interrupt_poll();
    if (background_take_over(&run->writes.journal)) {
        fd_close(&run->job.control);
        fd_close(&run->report.fd);
        fd_close(&run->spool.fd);
        run->report.path = run->spool.path = NULL;
        return;
    }
    reclaim_output_files(run);
    take_interrupt_for_outcome(run);
    bool is_committed = journal_is_committed(&run->writes.journal);
    if (!is_committed)
        run->writes.journal.changes.count = 0; /* the list may be half made */
    if (!run->has_started || is_committed)
        warning("interrupted; the tidying up goes on in the background");
    else if (run->writes.journal.store >= 0 && run->job.id)
        warning("interrupted; nothing is committed, and job %s is put in order in the background, "
                "for `cordon diff`, `commit` or `discard`",
                run->job.id);
    else
        warning("interrupted before the run's changes and new `protect` matches were listed; the "
                "tidying up goes on in the background");
    _exit(run_conclude(run));
}

static void finish(Run *run)
{
    standby_dismiss(); /* it holds the caller's streams, and main may not be reached again */
    interrupt_handle(hand_over, run, BACKGROUND_AFTER_MS);
    tidy_up(run);
    interrupt_handle(NULL, NULL, 0);
    if (!run->interrupt)
        return;
    take_interrupt_for_outcome(run);
    _exit(run->job.id && !run_save_job(run));
}

static void abandon_set_up(void *owner)
{
    Run *run = owner;
    outcome_from_signal(&run->outcome, interrupt_poll());
    supervisor_kill(&run->supervisor);
    finish(run);
    _exit(run_conclude(run));
}

void run_carry_out(Run *run)
{
    interrupt_handle(abandon_set_up, run, SET_UP_GRACE_MS);
    if (set_up(run))
        supervise(run);
    else
        outcome_from_error(&run->outcome);
    finish(run);
}
