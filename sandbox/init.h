/* Init builds the sandbox, starts the command, reaps, keeps the clock, and ends everything when the
 * command or the monitor goes. With namespaces it is PID 1. */
#pragma once

int init_main(int channel);
