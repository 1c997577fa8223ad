/* A net change to one path, as --changes and the staged write modes find it. */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "policy/resolve.h"

/* Enough of a file's metadata to tell later that it is still the same. */
typedef struct {
    mode_t mode; /* 0 if nothing is there */
    uint64_t inode;
    int64_t size, mtime_ns, ctime_ns;
} Stamp;

typedef struct {
    const char *path; /* real and absolute */
    Stamp before;
    mode_t after;        /* 0 if it was deleted */
    bool is_silent;      /* only its time, or nothing, differs; applied but not listed */
    const char *source;  /* of a staged file: its path below the store */
    int64_t size;        /* and its size */
    const char *refusal; /* why it may not be committed, or NULL */
} Change;
typedef VEC(Change) Changes; /* a folder comes before what is in it */

Stamp stamp_of(const struct stat *info);
/* Fails only if it cannot be known what is there, as behind a link. */
bool stamp_path(const char *path, Stamp *stamp);
/* The present, once the coarse clock that stamps files has caught up with it. */
int64_t stamp_now(void);

const char *change_operation(const Change *change);
/* A folder is listed only if nothing in it stands for it. */
bool change_is_listed(Changes changes, const Change *change);
cJSON *changes_json(Changes changes, const char *workspace);
/* "2 created, 1 modified, 0 deleted" */
const char *changes_summary(Changes changes);
