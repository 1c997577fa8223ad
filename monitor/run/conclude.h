/* The last words of a run, or of any command that has failed. Both return the exit status. */
#pragma once

#include "monitor/run/run.h"

/* Says what the exit status alone does not, and writes the result wherever it was asked for. */
int run_conclude(Run *run);
/* Says the recorded error, also as a result if --json or --report asked for one. */
int conclude_with_error(const Options *options);
/* From now on, a stalled stderr holds up neither the command nor cordon's exit past its time. */
void say_with_patience(Run *run);
