#pragma once

#include "launcher/confine/sandbox.h"

/* The allow-list that `syscalls` chooses. */
bool seccomp_install_list(Sandbox *sandbox);
/* `deny_syscalls`, which may name calls that the sandbox's first process needs. */
bool seccomp_install_denials(Sandbox *sandbox);
/* Hands the supervisor a listener for the calls in profiles/syscalls/trace.list. */
bool seccomp_start_tracing(Sandbox *sandbox);
