/* The last words of a run, or of any command that has failed. Both return the exit status. */
#pragma once

#include "monitor/run/run.h"

/* Says what the exit status alone does not, and writes the result wherever it was asked for. */
int run_conclude(Run *run);
/* Says the recorded error, also as a result if --json or --report asked for one. */
int conclude_with_error(const Options *options);
/* For say_through: a stalled stderr must not hold up the run or cordon's exit. */
void say_without_waiting(const char *line);
