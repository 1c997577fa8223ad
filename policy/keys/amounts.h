/* The kinds of key whose value is one number: durations, sizes, counts and choices. */
#pragma once

#include "policy/keys/key.h"

extern const Kind kind_duration, kind_size, kind_count, kind_choice, kind_boolean;

bool duration_parse(const char *text, int64_t *milliseconds);
const char *duration_show(int64_t milliseconds);
bool size_parse(const char *text, int64_t *bytes);
const char *size_show(int64_t bytes);
