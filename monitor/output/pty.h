/* A terminal of the command's own, for when its output must pass through cordon and should still
 * behave as on a terminal. The caller's terminal is raw meanwhile, and only carries bytes. */
#pragma once

#include "monitor/supervise/supervisor.h"

typedef struct {
    Supervisor *supervisor; /* NULL if the pty is not in use */
    int master;
    const char *name;
    Watch keys;
    Sink to_command;
} Pty;

bool pty_is_fitting(const Supervisor *supervisor);
/* Whether the command would misbehave on the caller's terminal. */
bool pty_is_needed(const SandboxNeeds *needs);
/* Makes the new terminal the command's stdin and stdout. */
bool pty_open(Pty *pty, Supervisor *supervisor);
bool pty_begin(Pty *pty);
void pty_stop_input(Pty *pty);
void pty_close(Pty *pty);
