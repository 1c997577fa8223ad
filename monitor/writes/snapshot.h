/* --changes in direct mode: the writable paths are recorded before the run and compared after it.
 * The change time, which no program can set, says which files to look at; a hash of the contents
 * says whether they differ. */
#pragma once

#include "base/tree.h"
#include "monitor/writes/change.h"
#include "policy/grant/grant.h"

typedef struct {
    const char *path;
    Stamp stamp;
    uint64_t hash;     /* 0 if the contents were not read */
    bool is_closed;    /* a folder that could not be listed */
    bool is_too_large; /* and that for lack of budget */
} Seen;

typedef struct {
    const Grant *grant;
    Strings ignored; /* cordon's own output files */
    uint64_t key[2];
    VEC(Seen) before;
    TreeBudget budget_after; /* what `before` took, and the limit on changes */
} Snapshot;

void snapshot_take(Snapshot *snapshot, const Grant *grant, Strings ignored);
Changes snapshot_compare(const Snapshot *snapshot);
