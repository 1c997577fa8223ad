/* From paths as they are written to the objects that they name. Reads the disk, changes nothing. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/path.h"

/* The folders that relative paths start from, all real, and cordon's own. */
typedef struct {
    const char *workspace, *cwd, *home;
    const char *config, *state; /* as spelled; they may not exist */
} Places;

typedef struct {
    const char *path, *target;
    const char *leads_to; /* the real path at the end of the lookup that followed it */
} Link;
typedef VEC(Link) Links;

typedef struct {
    const char *real;    /* without links; a missing tail is kept as written */
    mode_t type;         /* S_IFMT bits, or 0 if nothing is there */
    Links links;         /* those that were followed */
    const char *problem; /* why it names nothing and never could, or NULL */
} Resolved;

/* `workspace` and `cwd` are as given on the command line, or NULL. */
bool places_find(const char *workspace, const char *cwd, Places *places);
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
/* Between these, all lookups share one limit on their work. If the second fails, some of them were
 * cut short or met an error such as EIO, and nothing may be built on their results. */
void resolve_begin_budget(void);
bool resolve_end_budget(void);
/* Judges errno for the function above, so that an error is not taken for absence. Returns false. */
bool lookup_failed(const char *path);
/* lstat, with its failure judged likewise. */
bool look_at(const char *path, struct stat *info);
/* Whether a file is there, or may be: a command can close a folder of the caller's to hide it. */
bool may_exist(const char *absolute);
/* A link inside `root` that took the path out of `root`, or up to one of its own parents. */
const Link *resolved_escape(const Resolved *resolved, const char *root);
