/* Finds the items of a list that cover an entry, or that it covers, without trying them all.
 * Each item has a text, its prefix, such that a wider item's is a prefix of a narrower one's:
 * a path as it is, a host name backwards, an address range in binary digits. */
#pragma once

#include "policy/keys/key.h"

typedef struct Prefix {
    const char *text;
    const Entry *entry;
    const struct Prefix *shorter; /* the nearest one in the index that this one starts with */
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

/* For a kind whose items serve as their own prefix, such as paths. */
const char *prefix_is_text(const Entry *entry);
