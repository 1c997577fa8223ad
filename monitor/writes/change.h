/* A net change to one path, as --changes and the staged write modes find it. */
#pragma once

#include "base/json.h"
#include "base/stamp.h"
#include "policy/paths/resolve.h"

typedef struct {
    const char *path; /* real and absolute */
    Stamp before;
    mode_t after;        /* 0 if it was deleted */
    bool is_silent;      /* a folder that a commit must make or open for the sake of its entries */
    bool is_mode_only;   /* a file whose contents stay */
    const char *source;  /* of a staged file: its path below the store */
    int64_t size;        /* and its size */
    const char *refusal; /* why it may not be committed, or NULL */
    const char *shown;   /* change_name with its secrets redacted; NULL if it holds none */
    Stamp draft;         /* what a commit has made to put in its place */
} Change;
typedef VEC(Change) Changes; /* sorted, so that a folder comes before what is in it */

/* The path for messages and results. */
const char *change_name(const Change *change, const char *workspace);
const char *change_operation(const Change *change);
/* Whether the object stays where it is, and at most its mode changes. */
bool change_is_in_place(const Change *change);
/* A folder is listed only if nothing in it stands for it. */
bool change_is_listed(Changes changes, const Change *change);
const Change *changes_find(Changes changes, const char *path);
cJSON *changes_json(Changes changes, const char *workspace);
/* "2 created, 1 modified, 0 deleted" */
const char *changes_summary(Changes changes);
