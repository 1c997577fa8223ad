/* A declaration as it would be written down. */
#pragma once

#include "base/buffer.h"
#include "policy/grant/grant.h"

/* The keys of `wanted`, whose paths are spelled for people. */
cJSON *declaration_json(const Policy *wanted);
/* An item of `fs`. */
cJSON *declaration_rule_json(const Entry *rule);
/* `present`, as it was written, and what it lacks of `wanted`. */
Policy declaration_extended(const Places *places, const Policy *present, const Policy *wanted);
/* The bytes of a SKILL.md with what it lacks of `wanted` added under metadata.cordon. */
bool declaration_merge(const Buffer *manifest, const char *file, const Places *places,
                       const Policy *wanted, Buffer *merged, Strings *notes);
