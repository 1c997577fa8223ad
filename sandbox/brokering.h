/* Putting the broker (broker/broker.h) between init and the command. */
#pragma once

#include "sandbox/confinement.h"

/* By init: gives the monitor its end of the broker's line to the relay. */
bool brokering_open_line(Confinement *state);
/* Returns as fork does, in init and in the command, with the broker between them. That first takes
 * the steps of `confine`, and the command inherits them. If it fails, it stands for the command. */
pid_t brokering_fork(Confinement *state, bool (*confine)(Confinement *state));
/* By the command: traps its calls, and hands them to the broker. */
bool brokering_trap_calls(Confinement *state);
