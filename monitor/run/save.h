/* learn --save: keeps a declaration in the config folder, in place of the skill's own. */
#pragma once

#include "policy/grant/grant.h"

/* Adds to what was saved before, and removes nothing. */
bool save_declaration(const Grant *grant, const Policy *learnt);
