/* The empty file or folder that stands for a missing write target, and how runs share one. */
#pragma once

#include "base/stamp.h"

typedef struct {
    const char *path;
    Stamp as_made; /* has no mode if it is known only by its mark */
} Placeholder;

/* A placeholder has a time that no write gives it, so any run knows it and any write shows. */
bool is_marked_placeholder(const Stamp *stamp);
/* The same for one that a live run answers for, which no finished command can have forged. */
bool is_live_placeholder(const char *path, const Stamp *stamp);
void placeholder_mark(int folder, const char *name);
/* Returns false if another run is in the way. */
bool placeholder_remove_if_unused(const Placeholder *target);

/* Each name has three bytes of its folder, on which runs say that they use it, that it is their
 * placeholder, or that they are removing it. A folder takes only shared locks, which are in no
 * program's way; flock would be. */
typedef enum { CLAIM_USING, CLAIM_PLACEHOLDER, CLAIM_REMOVING, CLAIMS } Claim;
/* Opens a folder for these. A claim lasts until that descriptor is closed. */
int claims_open(const char *path);
void name_claim(int folder, const char *name, Claim claim);
/* By anyone else. */
bool name_is_claimed(int folder, const char *name, Claim claim);
/* Gives up the claims on all names, but not the one on the folder. */
void names_release(int folder);
/* Says that a run has placeholders here, from before it makes one until it has removed the last. */
void folder_claim(int folder);
/* Whether `name` exists and no other run will remove it, so that it needs no claim. */
bool is_no_placeholder(int folder, const char *name);
