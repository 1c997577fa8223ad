/* Carries out a plan, in a new mount namespace, and moves the process into the result. */
#pragma once

#include "sandbox/confinement.h"

/* The first thing that needs the namespace's capabilities. */
bool mounts_make_private(Confinement *state);
bool mounts_build_root(Confinement *state);
bool mounts_enter_cwd(Confinement *state);
