/* A bounded list of what a command tried, such as the result's `denied`. */
#pragma once

#include "base/json.h"

enum { ATTEMPTS_MAX = 256 };

typedef struct {
    const char *operation, *target, *reason;
    const char *key;    /* of the policy, that would grant it; NULL if none would */
    const char *remedy; /* what to list under that key, if not the target */
} Attempt;

typedef struct {
    VEC(Attempt) kept;
    bool has_overflowed;
} Attempts;

/* Copies the strings. A repeat is ignored. */
void attempts_add(Attempts *attempts, Attempt attempt);
cJSON *attempts_json(const Attempts *attempts);
