/* The command, as init is told of it. */
#pragma once

#include "monitor/plan/sandbox.h"

CommandSpec plan_command(const Sandbox *sandbox);
