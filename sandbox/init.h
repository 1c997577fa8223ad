/* init. It builds the sandbox, starts the command, reaps, keeps the clock, and
 * ends everything when the command or the supervisor goes. With namespaces it is PID 1. */
#pragma once

#include <signal.h>

#include "monitor/plan/sandbox.h"

enum { GRACE_MS = 2000 }; /* between SIGTERM and SIGKILL */

typedef struct {
    int streams[3];       /* to put in place of descriptors 0 to 2; -1 leaves one alone */
    bool shares_terminal; /* stay in the caller's job, so that the terminal's keys reach the command
                           */
    bool owns_terminal;   /* stdin is a terminal made for the command */
    bool ignores_hangup;
    bool sends_root; /* give the supervisor a descriptor of the sandbox's root */
} InitOptions;

/* The signals that are passed on to the command. */
sigset_t init_forwarded_signals(void);
_Noreturn void init_run(Sandbox *sandbox, const InitOptions *options);
