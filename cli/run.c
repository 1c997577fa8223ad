#include "cli/commands.h"
#include "monitor/run/result.h"

int command_run(const Options *options)
{
    Launch *launch = launch_new(options, options->json ? OUTPUT_CAPTURE : OUTPUT_PASS);
    if (launch_decide(launch))
        launch_carry_out(launch);
    return result_conclude(launch);
}
