/* When each staged path of a session was first changed, and what the user had there at the time.
 * A run has one such moment for all paths; a session lasts for hours while the user keeps editing.
 * It is brought up to date before and after each command, and kept in the store. */
#pragma once

#include "base/stamp.h"
#include "base/text.h"

typedef struct {
    uint64_t key;      /* of the path, which may hold a secret and so is not stored */
    int64_t since_ns;  /* what has an earlier change time is as the session found it */
    Stamp real;        /* when the path was first seen staged */
    int64_t staged_ns; /* the staged file's change time when it was last compared */
    bool is_certain;   /* `real` is the very object that the session found */
    bool is_unchanged; /* the staged file is a mere copy of it */
    bool shows_real;   /* a staged folder that is merged with the real one */
    bool is_contested; /* something that is staged in it may be in conflict */
    int64_t own_ns;    /* the change time that a commit of other paths gave the real folder */
    int64_t opaque_ns; /* the birth of the staged folder, if it hid the real one when last seen */
    /* A later `since_ns`, which holds while the staged file keeps the change time that follows. */
    int64_t vouched_ns, vouched_staged_ns;
} Origin;

/* A folder that the session removed and made again. The overlay hides all of the real one. */
typedef struct {
    const char *path;
    Strings opaque;  /* such folders within it, and last itself */
    Strings deleted; /* the real names in them that the session removed */
    Strings hidden;  /* those that the user has made or changed since, and the session has not */
} Replaced;

typedef struct {
    const char *path;
    Stamp staged;
} Copy;

/* What is staged, though it is no change, and keeps the user's latest version from showing. */
typedef struct {
    VEC(Copy) copies; /* mere copies of files that the user has changed since */
    Strings folders;  /* that the user has removed; they may hold changes */
    VEC(Replaced) replaced;
} Covers;

typedef struct {
    int64_t fresh_ns;    /* the view shows no older version of a path that is not listed */
    VEC(Origin) origins; /* sorted by key */
} Baseline;

uint64_t baseline_key(const char *path);
/* If the stored one is missing or damaged, everything counts from the store's beginning. */
Baseline baseline_load(int store);
/* Lists the paths that were staged since the last update. They count from `fresh_ns`.
 * `root` is the host's. */
Covers baseline_update(Baseline *baseline, int store, int root, Strings layers);
/* From `now_ns` on, no command that may write has seen an older version of an unlisted path. */
void baseline_freshen(Baseline *baseline, int64_t now_ns);
/* For a file that cordon has just saved as `left`, in place of `found`, while an older command
 * runs. If that was the user's version, their edits before `since_ns` are no conflict. `before` is
 * the path's origin as it was then. */
void baseline_vouch(Origin *origin, const Origin *before, const Stamp *found, const Stamp *left,
                    int64_t since_ns);
/* A failure leaves the older one, which can only find more conflicts. */
void baseline_save(const Baseline *baseline, int store);

Origin *baseline_find(const Baseline *baseline, const char *path);
/* Of the path, or else of the nearest listed folder above it. */
int64_t baseline_since(const Baseline *baseline, const char *path);
/* For a path whose real object cordon itself has just moved or replaced. */
void baseline_renew(Baseline *baseline, const char *path, const Stamp *real);
/* For a real folder in which it has done so. What is staged below it is judged as before. */
void baseline_note_own_change(Baseline *baseline, const char *path, const Stamp *real);
