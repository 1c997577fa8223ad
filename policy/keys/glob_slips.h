/* Globs that are valid, but would match nothing of what their author meant. */
#pragma once

#include "policy/keys/key.h"

/* Each warns. Where it is clear what was meant, they return that, to be held as well as what was
 * written. It is never an exception, so a guess can only take away. */
Strings slips_check_glob(const Key *key, const char *text);
Strings slips_check_layout(const Key *key, const Node *value);
/* Warns of a leading / that means the workspace, as it would in .gitignore. */
void slips_check_root(const char *key, Strings globs, const char *workspace);
