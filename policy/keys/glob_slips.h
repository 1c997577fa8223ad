/* Globs that are valid, but would match nothing of what their author meant. */
#pragma once

#include "policy/keys/key.h"

/* Each fails for what is surely a slip, and warns of what probably is. */
bool slips_check_glob(const Key *key, const char *glob);
bool slips_check_layout(const Key *key, const Node *value);
/* Warns of a leading / that means the workspace, as it would in .gitignore. */
void slips_check_root(const char *key, Strings globs, const char *workspace);
