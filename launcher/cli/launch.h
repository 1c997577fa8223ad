/* One run from its options to its outcome. */
#pragma once

#include "launcher/cli/options.h"
#include "launcher/supervise/supervisor.h"
#include "launcher/workspace/targets.h"

typedef struct {
    const Options *options;
    const Grant *grant;
    Sandbox sandbox;
    Supervisor supervisor;
    Targets targets;
    Outcome outcome;
} Launch;

/* Decides the grant and the program, changing nothing. On failure the outcome says why. */
bool launch_decide(Launch *launch);
/* Confines, runs and tidies up. */
void launch_carry_out(Launch *launch);
/* Tells the user what the exit status alone does not. */
void launch_say_outcome(const Launch *launch);
