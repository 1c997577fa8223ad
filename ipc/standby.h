/* Init without the cost of a second exec. A run forks it before doing anything else, when there is
 * nothing in memory but the arguments and the environment, and the copy erases both. It then stands
 * by until `spawn` wants just such a process. A wrong guess costs only time. */
#pragma once

#include "ipc/spawn.h"

/* In the copy, returns its channel once it is wanted. In the caller, returns -1. */
int standby_fork(char **argv, int namespaces, bool is_for_session);
/* As `spawn`, but 0 if there is none that fits. */
pid_t standby_take(const Spawn *how, int *channel);
/* Call this before entering a session, which one forked for a fresh sandbox would stay outside. */
void standby_expect_session(void);
/* Ends it, if it was not taken. Call this before changing what a child would inherit. */
void standby_dismiss(void);
