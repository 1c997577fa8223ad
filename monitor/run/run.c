/* The second half of a launch: set up, start, wait, tidy up. */
#include "monitor/run/run.h"

#include <poll.h>

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/run/backend.h"
#include "monitor/run/result.h"
#include "sandbox/host_rules.h"

static bool set_up(Launch *launch)
{
    Supervisor *supervisor = &launch->supervisor;
    if (!supervisor_open(supervisor, &launch->sandbox) || !writes_open(launch) ||
        !streams_open(&launch->streams, supervisor) ||
        !network_open(&launch->network, supervisor, &launch->denied))
        return false;
    limits_open(&launch->limits, supervisor);
    tracer_open(&launch->tracer, supervisor, &launch->denied);
    supervisor->options.sends_root |= launch->grant->confined;
    return backend_start(launch);
}

static bool is_strong_enough(const Launch *launch)
{
    return !launch->options->strict || !launch->sandbox.weaknesses.count ||
           fail("--strict: something cannot be enforced, so nothing runs");
}

/* A first process that speaks before the release has failed, and taken the scratch folders with it.
 * It will start nothing, and knows the cause. */
static bool watch_strays(Launch *launch)
{
    const Supervisor *supervisor = &launch->supervisor;
    return strays_begin(&launch->strays, &launch->sandbox, supervisor->root) ||
           poll(&(struct pollfd){supervisor->channel.fd, POLLIN, 0}, 1, 0) > 0;
}

/* The walls are up, and the command waits until all that serves or watches it is in place. */
static void supervise(Launch *launch)
{
    Supervisor *supervisor = &launch->supervisor;
    launch->has_started = true;
    if (launch->streams.use != OUTPUT_DISCARD)
        say_through(result_say_without_waiting);
    if (streams_begin(&launch->streams) && is_strong_enough(launch) &&
        limits_begin(&launch->limits) && network_begin(&launch->network) && writes_begin(launch) &&
        watch_strays(launch) && launch_begin_job(launch))
        supervisor_release(supervisor);
    else
        supervisor_abort(supervisor);
    /* The scratch folders last only until supervisor_wait lets the first process go. */
    while (!supervisor->has_ended && loop_turn())
        continue;
    if (supervisor->has_ended)
        strays_collect(&launch->strays);
    supervisor_wait(supervisor);
    tracer_finish(&launch->tracer);
    streams_finish(&launch->streams);
    network_finish(&launch->network);
}

/* A run that has failed already keeps its own status. */
static void report_strays(Launch *launch)
{
    if (strays_report(&launch->strays))
        return;
    if (launch->outcome.exit_status == 0)
        outcome_from_error(&launch->outcome);
    else
        warning("%s", error_message());
}

static void reclaim_output_files(Launch *launch)
{
    OutputFile *files[] = {&launch->spool, &launch->report};
    for (size_t i = 0; i < COUNT(files); i++)
        if (!output_file_reclaim(files[i]))
            outcome_from_error(&launch->outcome);
}

void launch_carry_out(Launch *launch)
{
    launch->is_supervisor = true;
    if (set_up(launch))
        supervise(launch);
    else
        outcome_from_error(&launch->supervisor.outcome);
    if (!alone_tidy_up(&launch->sandbox))
        say("cannot remove %s: %s", launch->sandbox.plan.own, strerror(errno));
    limits_finish(&launch->limits);
    launch->outcome = launch->supervisor.outcome;
    report_strays(launch);
    writes_finish(launch);
    reclaim_output_files(launch);
}
