#include "launcher/cli/commands.h"
#include "launcher/cli/launch.h"

int command_run(const Options *options)
{
    Launch launch = {.options = options};
    if (launch_decide(&launch))
        launch_carry_out(&launch);
    launch_say_outcome(&launch);
    return launch.outcome.exit_status;
}
