/* Finding the items of a list that cover an entry, or that it covers, without trying them all.
 * An item can cover only those whose prefix begins with its own. */
#pragma once

#include "policy/keys/key.h"

typedef struct Prefix {
    const char *text;
    const Entry *entry;
    const struct Prefix *shorter; /* the nearest one before it that it begins with */
} Prefix;

typedef struct {
    const Kind *kind;
    VEC(Prefix) prefixes; /* sorted */
} PrefixIndex;

PrefixIndex prefix_index_build(const Key *key, Entries list);
bool prefix_index_covers(const PrefixIndex *index, const Entry *entry);
/* Whether an item covers `entry` and more. */
bool prefix_index_exceeds(const PrefixIndex *index, const Entry *entry);
/* Whether `entry` covers an item, or has the same text as one. */
bool prefix_index_touches(const PrefixIndex *index, const Entry *entry);

/* The prefix of a kind in which an item covers itself and what continues its text. */
const char *prefix_is_text(const Entry *entry);
