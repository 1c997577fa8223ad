/* Adding to a SKILL.md's front matter while every other byte stays as it is. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

/* Under metadata.cordon, lists are extended, and other values are set. */
bool amend_manifest(const Buffer *manifest, const char *file, const cJSON *keys, Buffer *amended);
