/* `learn`: a traced run with all that the ceiling allows, and the declaration that it needed. */
#pragma once

#include "monitor/run/run.h"

/* In place of run_carry_out. */
void run_learn(Run *run);
