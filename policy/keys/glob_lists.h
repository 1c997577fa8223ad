/* The `deny` and `protect` keys. */
#pragma once

#include "policy/keys/key.h"
#include "policy/paths/glob.h"

extern const Kind kind_globs;

Globs globs_compile(const Policy *policy, const Places *places);
