/* The filters that depend on the run, and so are compiled when it starts. */
#pragma once

#include "sandbox/confinement.h"

bool denied_syscalls_install(Confinement *state);
/* Where nothing else fences signals, keeps the command from killing or stopping its parent, which
 * holds the clock. */
bool denied_syscalls_shield_parent(Confinement *state);
