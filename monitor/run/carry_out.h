/* The second half of a run: set up, start, wait, tidy up. */
#pragma once

#include "monitor/run/run.h"

/* Fills in the outcome. If a signal cuts the work short, this concludes the run and exits. */
void run_carry_out(Run *run);
