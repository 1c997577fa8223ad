/* The command's environment. */
#pragma once

#include "monitor/plan/sandbox.h"

/* `assignments` are the operator's NAME=VALUE words; those that were not granted are left out. */
Strings environment_build(const Sandbox *sandbox, Strings assignments);
