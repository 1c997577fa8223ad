#include "policy/keys/key.h"

int64_t key_number(const Key *key, const Policy *policy)
{
    return *(const int64_t *)((const char *)policy + key->field);
}

Entries key_list(const Key *key, const Policy *policy)
{
    return *(const Entries *)((const char *)policy + key->field);
}
