/* Where a ceiling's keys stand in its file. */
#pragma once

#include "policy/yaml/node.h"

/* They stand at the top level, or under `sandbox:` in a file that is shared with another program.
 * There, the `sandbox:` of the current Rails environment is laid over the top level's. */
bool sections_find_keys(const char *text, const char *origin, Node *keys, bool *is_shared);
