/* The filters that depend on the run, and so are compiled when it starts. */
#pragma once

#include "monitor/plan/sandbox.h"

/* `deny_syscalls`, and openat2 if denials_take_openat2 says so. */
bool denials_install(Sandbox *sandbox);
bool denials_take_openat2(const Sandbox *sandbox);
/* Where nothing else fences signals, keeps the command from killing or stopping its parent, which
 * holds the clock. */
bool denials_shield_parent(Sandbox *sandbox);
