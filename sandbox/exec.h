/* The command's own process, from its birth to its exec. */
#pragma once

#include "sandbox/init.h"

_Noreturn void exec_command(Sandbox *sandbox, const InitOptions *options);
