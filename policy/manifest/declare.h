/* A declaration as it would be written down. */
#pragma once

#include "base/buffer.h"
#include "policy/grant/grant.h"

/* The keys of `wanted`, whose paths are spelled for people. */
cJSON *declaration_json(const Policy *wanted);
/* The bytes of a SKILL.md with what it lacks of `wanted` added under metadata.cordon. */
bool declaration_merge(const Buffer *manifest, const char *file, const Places *places,
                       const Policy *wanted, Buffer *merged, Strings *notes);
