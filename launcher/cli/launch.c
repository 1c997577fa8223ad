/* The second half of a launch: set up, start, wait, tidy up. */
#include "launcher/cli/launch.h"

#include "base/fd.h"
#include "launcher/cli/backend.h"
#include "launcher/cli/result.h"
#include "launcher/confine/alone.h"

static bool set_up(Launch *launch)
{
    Supervisor *supervisor = &launch->supervisor;
    if (!supervisor_open(supervisor, &launch->sandbox) || !writes_open(launch) ||
        !streams_open(&launch->streams, supervisor) ||
        !network_open(&launch->network, supervisor, &launch->denied))
        return false;
    limits_open(&launch->limits, supervisor);
    tracer_open(&launch->tracer, supervisor, &launch->denied);
    return backend_start(launch);
}

static bool is_strong_enough(const Launch *launch)
{
    return !launch->options->strict || !launch->sandbox.weaknesses.count ||
           fail("--strict: something cannot be enforced, so nothing runs");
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
        launch_begin_job(launch))
        supervisor_release(supervisor);
    else
        supervisor_abort(supervisor);
    supervisor_wait(supervisor);
    tracer_finish(&launch->tracer);
    streams_finish(&launch->streams);
    network_finish(&launch->network);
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
    writes_finish(launch);
}
