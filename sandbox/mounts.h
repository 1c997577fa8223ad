/* Carries out a plan, in a new mount namespace, and moves the process into the result. */
#pragma once

#include "monitor/plan/sandbox.h"

/* The first thing that needs the namespace's capabilities. */
bool mounts_make_private(Sandbox *sandbox);
bool mounts_build_root(Sandbox *sandbox);
bool mounts_enter_cwd(Sandbox *sandbox);
