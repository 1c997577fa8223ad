/* Adding to a SKILL.md's front matter while every other byte stays as it is. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

/* Under metadata.cordon, lists are extended, and other values are set. What could only be added by
 * changing another program's value is left out, so read the result back. */
bool amend_manifest(const Buffer *manifest, const char *file, const cJSON *keys, Buffer *amended);
