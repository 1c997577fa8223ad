/* The order of confinement. The command runs only if every step succeeds. */
#pragma once

#include "sandbox/confinement.h"

/* Called by init. */
bool setup_sandbox(Confinement *state);
/* Called by its child, just before exec. */
bool setup_command(Confinement *state);
/* Called by init when every other process is gone, or none was started. */
void setup_take_down(Confinement *state);
/* Makes the command's process, and the broker if there is one. Returns as fork does. */
pid_t setup_fork(Confinement *state);
