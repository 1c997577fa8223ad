/* Guesses from the bare words of the command line what init a run will want (ipc/standby.h). The
 * options cannot be parsed first, since that would leave copies of them in init's memory. */
#pragma once

/* Returns as standby_fork does. */
int standby_fork_if_likely(char **argv);
