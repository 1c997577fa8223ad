#pragma once

#include "monitor/plan/sandbox.h"

/* The allow-list that `syscalls` chooses. */
bool seccomp_install_list(Sandbox *sandbox);
/* Hands the supervisor a listener for the calls in profiles/syscalls/trace.list. */
bool seccomp_start_tracing(Sandbox *sandbox);
