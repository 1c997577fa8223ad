/* The empty file or folder that stands for a missing write target, and how runs share one. */
#pragma once

#include "base/stamp.h"

typedef struct {
    const char *path;
    Stamp as_made; /* at most the mode, if it is known only by its mark */
} Placeholder;

/* A placeholder has a time that no write gives it, so any run knows it and any write shows. */
bool is_marked_placeholder(const Stamp *stamp);
/* The same for one that a live run answers for, which no finished command can have forged. */
bool is_live_placeholder(const char *path, const Stamp *stamp);
/* Whether something is there that no run will remove. */
bool is_no_placeholder(const char *path);

/* In these two, `folder` is from claims_open, and holds the path. */

/* Makes it if it is missing, and keeps other runs from removing it. `as_made` gets no mode if it is
 * not this run's to remove. */
bool placeholder_claim(int folder, Placeholder *target, mode_t type);
/* Also gives up the claim. Returns false if another run is in the way. */
bool placeholder_remove_if_unused(int folder, const Placeholder *target);
