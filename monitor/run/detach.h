/* `start`: the same run, by a monitor that has let go of its caller. */
#pragma once

#include "monitor/run/run.h"

/* Returns once the job has started, or has recorded why not. On failure the outcome says why. */
bool run_detach(Run *run);
