/* run, start and learn. */
#include "cli/commands.h"
#include "monitor/run/carry_out.h"
#include "monitor/run/conclude.h"
#include "monitor/run/decide.h"
#include "monitor/run/detach.h"
#include "monitor/run/learn.h"

int command_run(const Options *options)
{
    Run *run = run_new(options, options->json ? OUTPUT_CAPTURE : OUTPUT_PASS);
    if (run_decide(run))
        run_carry_out(run);
    return run_conclude(run);
}

int command_start(const Options *options)
{
    Run *run = run_new(options, OUTPUT_DISCARD);
    return run_decide(run) && run_detach(run) ? show_job(options, run->job.id) : run_conclude(run);
}

int command_learn(const Options *options)
{
    Options wide = *options;
    wide.request.ask_for_all = true;
    Run *run = run_new(&wide, OUTPUT_PASS);
    if (run_decide(run))
        run_learn(run);
    return run_conclude(run);
}
