/* Identity and capabilities. */
#pragma once

#include "monitor/plan/sandbox.h"

bool privileges_map_ids(Sandbox *sandbox);
bool privileges_drop(Sandbox *sandbox);
bool privileges_forbid_gaining(Sandbox *sandbox);
/* Keeps the command from reading this process's memory, environment and descriptors. */
bool privileges_hide_self(Sandbox *sandbox);
/* privileges_drop for a process that is in no namespace of its own. */
bool privileges_drop_callers(Sandbox *sandbox);
