/* The second half of a launch: set up, start, wait, tidy up. */
#include "monitor/run/run.h"

#include <poll.h>

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/run/backend.h"
#include "monitor/run/result.h"
#include "sandbox/host_rules.h"

static bool set_up(Run *run)
{
    Supervisor *supervisor = &run->supervisor;
    if (!supervisor_open(supervisor, &run->sandbox) || !writes_open(run) ||
        !streams_open(&run->streams, supervisor) ||
        !network_open(&run->network, supervisor, &run->denied))
        return false;
    limits_open(&run->limits, supervisor);
    tracer_open(&run->tracer, supervisor, &run->denied);
    supervisor->options.sends_root |= run->grant->confined;
    return backend_start(run);
}

static bool is_strong_enough(const Run *run)
{
    return !run->options->strict || !run->sandbox.weaknesses.count ||
           fail("--strict: something cannot be enforced, so nothing runs");
}

/* an init that speaks before the release has failed, and taken the scratch folders with it.
 * It will start nothing, and knows the cause. */
static bool watch_lost_writes(Run *run)
{
    const Supervisor *supervisor = &run->supervisor;
    return lost_writes_begin(&run->lost_writes, &run->sandbox, supervisor->root) ||
           poll(&(struct pollfd){supervisor->channel.fd, POLLIN, 0}, 1, 0) > 0;
}

/* the sandbox is ready, and the command waits until all that serves or watches it is in place. */
static void supervise(Run *run)
{
    Supervisor *supervisor = &run->supervisor;
    run->has_started = true;
    if (run->streams.use != OUTPUT_DISCARD)
        say_through(result_say_without_waiting);
    if (streams_begin(&run->streams) && is_strong_enough(run) && limits_begin(&run->limits) &&
        network_begin(&run->network) && writes_begin(run) && watch_lost_writes(run) &&
        run_begin_job(run))
        supervisor_release(supervisor);
    else
        supervisor_abort(supervisor);
    /* The scratch folders last only until supervisor_wait lets init go. */
    while (!supervisor->has_ended && loop_turn())
        continue;
    if (supervisor->has_ended)
        lost_writes_collect(&run->lost_writes);
    supervisor_wait(supervisor);
    tracer_finish(&run->tracer);
    streams_finish(&run->streams);
    network_finish(&run->network);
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

void run_carry_out(Run *run)
{
    run->is_supervisor = true;
    if (set_up(run))
        supervise(run);
    else
        outcome_from_error(&run->supervisor.outcome);
    if (!host_rules_remove_scratch(&run->sandbox))
        say("cannot remove %s: %s", run->sandbox.plan.own, strerror(errno));
    limits_finish(&run->limits);
    run->outcome = run->supervisor.outcome;
    report_lost_writes(run);
    writes_finish(run);
    reclaim_output_files(run);
}
