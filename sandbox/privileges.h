/* Identity and capabilities. */
#pragma once

#include "sandbox/confinement.h"

bool privileges_map_ids(Confinement *state);
bool privileges_drop(Confinement *state);
bool privileges_forbid_gaining(Confinement *state);
/* Keeps the command from reading this process's memory, environment and descriptors. */
bool privileges_hide_self(Confinement *state);
