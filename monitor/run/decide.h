/* The first half of a run: the grant, the program and the gate. Nothing is started yet. */
#pragma once

#include "monitor/run/run.h"

/* On failure the outcome says why. */
bool run_decide(Run *run);
