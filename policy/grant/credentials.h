/* The stores of credentials in profiles/credentials.list, and the folders that are too wide to
 * advise. This informs advice only: nothing is granted or refused by it. */
#pragma once

#include "policy/grant/grant.h"

typedef struct {
    const char *path; /* real, or a bare name; NULL for no store */
    const char *what; /* such as "SSH keys" */
} Store;

typedef struct {
    const Grant *grant;
    VEC(Store) placed, named;
    Strings shared, homes;
} Credentials;

Credentials credentials_load(const Grant *grant);
/* What the store at or above a real path holds, or NULL. */
const char *credentials_at(const Credentials *credentials, const char *path);
/* A store that a grant of this real folder would open, and that no `deny` hides. */
Store credentials_below(const Credentials *credentials, const char *folder);
/* A home folder, what lies above one, and the likes of /etc. */
bool credentials_is_shared(const Credentials *credentials, const char *folder);
