/* Write targets that do not exist yet: a mount needs something to stand on. */
#pragma once

#include "launcher/workspace/janitor.h"
#include "policy/grant.h"

typedef struct {
    const char *path;
    struct stat as_made;
} Target;
/* A file is made with a time that no write gives it, so any write shows, however coarse the clock.
 */
enum { TARGET_UNTOUCHED_SECONDS = 1 };
enum { TARGETS_MAX_HELD = 64 };
typedef struct {
    VEC(Target) made;
    VEC(int) held; /* locks on folders that another run may have made */
    Janitor janitor;
} Targets;

/* Makes each missing target, and the folders above it. What was made is listed even on failure. */
bool targets_create(const Grant *grant, Targets *made);
/* Removes those that are still empty and untouched. */
void targets_remove_unused(Targets *made);
