/* A command that can see a missing argument's placeholder may read it as an empty document, and
 * overwrite another argument with what it makes of that. So those are first copied into memory. */
#pragma once

#include "monitor/writes/change.h"
#include "policy/grant/grant.h"

typedef struct {
    const char *path; /* real */
    int copy;
} Original;
typedef VEC(Original) Originals;

/* Of the files among the arguments that the command may edit, as many as fit the bounds. */
Originals originals_take(const Grant *grant);
/* Puts those that have changed, on the host or among `staged`, in the state folder, and says so. */
void originals_keep_changed(Originals originals, const Grant *grant, const Changes *staged);
