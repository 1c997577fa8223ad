/* From paths as they are written to the objects that they name. Reads the disk, changes nothing. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/path.h"

typedef struct {
    char path[124];
    mode_t type; /* 0 if it is missing */
} KnownName;

/* The account of a series of lookups that something is built on. Its owner starts it at zero,
 * changes nothing on disk meanwhile, and calls lookups_check at the end. Every function that takes
 * one also takes NULL. */
typedef struct {
    KnownName known[64]; /* by hash: most paths share their folders, and many come twice */
    size_t steps;
    const char *doubt; /* the first failure, such as EIO, that says nothing about its path */
} Lookups;

typedef struct {
    const char *path, *target;
    const char *leads_to; /* the real path at the end of the lookup that followed it */
} Link;
typedef VEC(Link) Links;

/* The folders that relative paths start from, all real, and cordon's own. */
typedef struct {
    const char *workspace, *cwd, *home;
    const char *config, *state; /* as spelled; they may not exist */
    Lookups *lookups;           /* that paths found from here are charged to, or NULL */
    Links links;                /* in the names that the caller has for the first three */
} Places;

typedef struct {
    const char *real;    /* without links; a missing tail is kept as written */
    mode_t type;         /* S_IFMT bits, or 0 if nothing is there */
    Links links;         /* those that were followed */
    const char *problem; /* why it names nothing and never could, or NULL */
} Resolved;

/* `workspace` and `cwd` are as given on the command line, or NULL. */
bool places_find(Lookups *lookups, const char *workspace, const char *cwd, Places *places);
/* Only `home`, `config` and `state`, which need no workspace. */
void places_find_own(Places *places);
/* Makes a written path absolute: ~ is the home, and the rest starts at the workspace. */
const char *places_expand(const Places *places, const char *written);
/* The reverse, for people: ./data, ~/.cache or an absolute path. */
const char *places_shorten(const Places *places, const char *path);

Resolved resolve(const char *absolute);
/* The same in another tree than the host's. `place` says where a path of that tree can be seen. */
typedef const char *Placer(const void *tree, const char *path);
Resolved resolve_in(const void *tree, Placer *place, const char *absolute);
/* The same for a path given to cordon itself, which starts at the caller's current folder. */
Resolved resolve_from_here(const char *path);

/* resolve and resolve_from_here, on account. */
Resolved lookup(Lookups *lookups, const char *absolute);
Resolved lookup_from_here(Lookups *lookups, const char *path);
/* Notes errno after a failed call, so that an error is not taken for absence. Returns false. */
bool lookup_failed(Lookups *lookups, const char *path);
/* lstat, with its failure noted likewise. */
bool lookup_stat(Lookups *lookups, const char *path, struct stat *info);
/* Fails if a lookup ran out of steps or is in doubt. Nothing may be built on the results then. */
bool lookups_check(const Lookups *lookups);

/* Whether a file is there, or may be: a command can close a folder of the caller's to hide it. */
bool may_exist(Lookups *lookups, const char *absolute);
/* A link inside `root` that took the path out of `root`, or up to one of its own parents. */
const Link *resolved_escape(const Resolved *resolved, const char *root);
