/* Write targets that do not exist yet: a mount needs something to stand on. cordon makes an empty
 * placeholder, which the last run that is granted it removes if nobody has used it. */
#pragma once

#include "monitor/writes/change.h"
#include "monitor/writes/cleanup.h"
#include "monitor/writes/originals.h"
#include "monitor/writes/placeholder.h"
#include "policy/grant/grant.h"

typedef struct {
    const char *path;
    uint32_t hash; /* of the path */
    int folder;
} HeldFolder;

typedef struct {
    VEC(Placeholder) placeholders;
    VEC(HeldFolder) held;
    Cleanup cleanup;
    Strings arguments;   /* the placeholders that only `fs_args` asked for */
    bool were_hidden;    /* so the command took those for missing */
    Originals originals; /* in case it will not */
} Targets;

/* Fails where targets_create would for lack of permission. Changes nothing. */
bool targets_check(const Grant *grant);
/* Makes each missing target, and the folders above it. What was made is listed even on failure. */
bool targets_create(const Grant *grant, Targets *targets);
/* Names the missing arguments that the command could see and did not write: they may have been its
 * inputs. */
void targets_warn_of_unused(const Targets *targets, const Grant *grant, const Changes *staged);
void targets_remove_unused(Targets *targets);
