/* The command's environment. */
#pragma once

#include "monitor/plan/sandbox.h"

Strings environment_build(const Sandbox *sandbox);
