/* Finding the items of a list that cover an entry, or that it covers, without trying them all.
 * An item can cover only those whose stem begins with its own. */
#pragma once

#include "policy/keys/policy.h"

typedef struct Stem {
    const char *text;
    const Entry *entry;
    const struct Stem *shorter; /* the nearest one before it that it begins with */
} Stem;

typedef struct {
    const Kind *kind;
    VEC(Stem) stems; /* sorted */
} StemIndex;

StemIndex stems_index(const Key *key, Entries list);
bool stems_cover(const StemIndex *index, const Entry *entry);
/* Whether an item covers `entry` and more. */
bool stems_exceed(const StemIndex *index, const Entry *entry);
/* Whether `entry` covers an item, or has the same text as one. */
bool stems_touch(const StemIndex *index, const Entry *entry);

/* The stem of a kind in which an item covers itself and what continues its text. */
const char *stem_is_text(const Entry *entry);
