/* The `commands` and `exec.allow` keys: named and allowed argument vectors. */
#pragma once

#include "policy/keys/key.h"

extern const Kind kind_aliases, kind_programs;

/* Refuses an allowlist entry that could never match what its author meant. */
bool allowlist_check_entry(Strings words);
