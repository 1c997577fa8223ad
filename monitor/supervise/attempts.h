/* A bounded list of what a command tried, such as the result's `denied`. */
#pragma once

#include "base/json.h"

enum { ATTEMPTS_MAX = 256 };

typedef struct {
    const char *operation, *target, *reason;
    const char *key;         /* of the policy, that would grant it; NULL if none would */
    const char *remedy;      /* what to list under that key, if not the target */
    const char *credentials; /* what the target holds, if it is a known store of them */
    size_t count;            /* of the attempts that it stands for, if the target is their folder */
    bool is_look;            /* only its metadata was wanted */
    bool may_be_there;       /* it would create the target, but an empty file would do */
} Attempt;

typedef struct {
    VEC(Attempt) kept;
    size_t displaced;
    bool has_overflowed;             /* so not every attempt is listed by itself */
    void (*divert)(Attempt attempt); /* if set, it gets each one, and none is kept */
} Attempts;

/* Copies the strings. A repeat is ignored, and credentials go first. In a full list it takes the
 * place of one of the commonest kind. */
void attempts_add(Attempts *attempts, Attempt attempt);
/* How many of the first `count` are of the same kind as `attempt`. */
size_t attempts_alike(const Attempts *attempts, size_t count, const Attempt *attempt);
cJSON *attempts_json(const Attempts *attempts);
