/* What all lists have in common: reading them, and the generic ways to intersect them. */
#pragma once

#include "policy/keys/prefix_index.h"

enum { LIST_MAX_ITEMS = 1024, LIST_MAX_PATHS = 20000 };

/* Reads a list, one string or a comma-separated string with the key's `item`. */
bool list_read(const Key *key, const Node *value, Entries *list);
/* Explains that `value` is not what `key` takes, with the recorded error as detail. */
bool fail_form(const Key *key, const Node *value);
/* Records an empty error, so that fail_form shows the accepted forms and no detail. */
bool not_this_form(void);

bool list_covers(const Key *key, Entries list, const Entry *entry);
bool list_has(Entries list, const char *text);
const Entry *list_find(Entries list, const char *text);
Strings list_texts(Entries list);
Entries list_concat(Entries a, Entries b);

/* For lists in which two items are either disjoint or one covers the other. */
bool intersect_nested(const Key *key, Entries a, Entries b, Entries *common);
/* For lists that forbid: both sides' items apply. */
bool intersect_restrictions(const Key *key, Entries a, Entries b, Entries *common);
bool covers_same(const Entry *wide, const Entry *narrow);
