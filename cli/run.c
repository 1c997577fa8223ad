#include "cli/commands.h"
#include "monitor/run/result.h"

int command_run(const Options *options)
{
    Run *run = run_new(options, options->json ? OUTPUT_CAPTURE : OUTPUT_PASS);
    if (run_decide(run))
        run_carry_out(run);
    return result_conclude(run);
}
