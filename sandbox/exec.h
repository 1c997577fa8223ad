/* The command's own process, from its birth to its exec. */
#pragma once

#include "sandbox/confinement.h"

_Noreturn void exec_command(Confinement *state);
/* Sends the monitor the recorded error. */
void exec_report_failure(const Confinement *state);
