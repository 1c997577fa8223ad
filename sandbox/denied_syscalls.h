/* The filters that depend on the run, and so are compiled when it starts. */
#pragma once

#include "monitor/plan/sandbox.h"

/* `deny_syscalls`, and openat2 if denials_take_openat2 says so. */
bool denied_syscalls_install(Sandbox *sandbox);
bool denied_syscalls_has_openat2(const Sandbox *sandbox);
/* Where nothing else fences signals, keeps the command from killing or stopping its parent, which
 * holds the clock. */
bool denied_syscalls_shield_parent(Sandbox *sandbox);
