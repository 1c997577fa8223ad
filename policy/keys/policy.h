/* Reading and combining policies. A policy is a declaration, a ceiling or their intersection. */
#pragma once

#include "policy/keys/table.h"

/* A policy in which every key is missing. */
Policy policy_empty(const char *origin);
/* Reads every member of `map` as a key of that side. */
bool policy_read(Policy *policy, Side side, const Node *map);
/* Adds to a list, or replaces a number, as a flag does. */
bool policy_set(Policy *policy, const Key *key, const char *text);
/* Adds the lists of `extra` and takes the numbers that it states. */
void policy_add(Policy *policy, const Policy *extra);
/* What both allow, for the keys of `side`. Paths must be resolved. Fails only on a conflict. */
bool policy_intersect(const Policy *a, const Policy *b, Side side, Policy *common);
