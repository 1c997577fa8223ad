/* The paths that a run was refused. Many in one folder become one entry as they come, so that a
 * flood of probes takes no room from what matters. */
#pragma once

#include "monitor/supervise/attempts.h"
#include "policy/grant/credentials.h"

typedef struct {
    VEC(Attempt) each; /* a folder stands for its files only if it is safe to advise */
    Strings unsafe;    /* the folders that were found not to be */
    size_t ever;
    bool has_overflowed;
} Refusals;

/* Copies the strings. */
void refusals_add(Refusals *refusals, const Credentials *credentials, Attempt attempt);
/* Adds them to `denied`, where any crowded folder is one entry. */
void refusals_report(const Refusals *refusals, Attempts *denied);
/* Whether a real folder may be named in place of some of the files in it. */
bool refusals_may_fold(const Credentials *credentials, const char *folder);
