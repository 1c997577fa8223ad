/* How runs tell each other of placeholders: by locks on bytes of the folder that holds them. A
 * folder takes only shared locks, which are in no program's way; flock would be. */
#pragma once

#include <stdbool.h>

/* A run keeps a name from being removed, or also answers for it as a placeholder. */
typedef enum { CLAIM_USING, CLAIM_PLACEHOLDER, CLAIMS } Claim;

/* Opens a folder for these. A claim lasts until that descriptor is closed. */
int claims_open(const char *path);
/* Each claim includes the one before. */
void name_claim(int folder, const char *name, Claim claim);
void name_release(int folder, const char *name);
/* Through any other descriptor. */
bool name_is_claimed(int folder, const char *name, Claim claim);

/* Runs take turns at a folder, so that none sees another's work half done. */
void folder_take_turn(int folder);
/* Leaves errno alone. */
void folder_end_turn(int folder);
