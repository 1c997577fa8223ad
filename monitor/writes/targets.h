/* Write targets that do not exist yet: a mount needs something to stand on. cordon makes an empty
 * placeholder, which the last run that is granted it removes if nobody has used it. */
#pragma once

#include "base/stamp.h"
#include "monitor/writes/cleanup.h"
#include "policy/grant/grant.h"

typedef struct {
    const char *path;
    int folder;
} HeldFolder;

typedef struct {
    VEC(struct Target) placeholders;
    VEC(HeldFolder) held;
    Cleanup cleanup;
} Targets;

/* Makes each missing target, and the folders above it. What was made is listed even on failure. */
bool targets_create(const Grant *grant, Targets *targets);
void targets_remove_unused(Targets *targets);
/* A placeholder has a time that no write gives it, so any run knows it and any write shows. */
bool target_is_placeholder(const Stamp *stamp);
/* The same for one that a live run answers for, which no finished command can have forged. */
bool target_is_another_runs(const char *path, const Stamp *stamp);
