/* What programs look for at every start, as profiles/routine.list has it. */
#pragma once

#include "monitor/trace/calls.h"
#include "policy/grant/grant.h"

typedef struct {
    Strings own, any, read, search, above, system,
        calls; /* the patterns after each of these words */
} Routine;

Routine routine_load(void);
/* A path that is neither reported nor declared. */
bool routine_is_own(const Routine *routine, const char *path);
/* The pattern by which an access is one that programs usually do without, or NULL. */
const char *routine_probe(const Routine *routine, const Grant *grant, const char *path,
                          Intent intent);
/* A look at a place where libraries or a project's root may be. */
bool routine_is_search(const Routine *routine, const Grant *grant, const char *path, Intent intent,
                       bool is_folder);
/* A path that belongs to the system, so that a rootfs stands in for it. */
bool routine_is_system(const Routine *routine, const char *path);
