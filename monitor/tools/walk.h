/* Visits what the grant shows below a folder, sorted by name. Links are never followed. */
#pragma once

#include "monitor/tools/access.h"

/* Valid during one visit. */
typedef struct {
    int folder;
    const char *name, *real;
    struct stat info;
    int64_t depth;   /* 1 in the starting folder */
    bool is_skipped; /* a folder such as .git, which is not entered */
} Visit;

/* Goes `depth` levels down, and stops once the reply is cut. */
bool walk_folder(Tool *tool, const Subject *start, int64_t depth,
                 void (*visit)(void *, const Visit *), void *owner);
