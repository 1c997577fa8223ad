/* The table of every key, which drives reading, intersection and display. */
#pragma once

#include "policy/keys/key.h"

extern const Key policy_keys[];
#define EACH_KEY(key) for (const Key *key = policy_keys; key->name; key++)

const Key *key_named(const char *name);
Strings key_names(Side side);
bool key_is_stated(const Key *key, const Policy *policy);
Strings key_show(const Key *key, const Policy *policy);
cJSON *key_json(const Key *key, const Policy *policy);
