/* The kernel looks up a script's interpreter by itself, and so would miss one in the private /tmp,
 * as those of a Python environment there are. */
#pragma once

#include "broker/lookup.h"
#include "broker/rewrite.h"

/* If `script`, which the caller executes as `name`, or its interpreter is moved: makes the call
 * start that interpreter as the kernel would. `path` is the argument that the words follow. */
bool scripts_rewrite(const Call *call, const Found *script, const char *name, int path,
                     Rewrite *rewrite);
