/* The `deny` and `protect` globs as one automaton that takes a path a component at a time, so that
 * a single walk serves all of them and knows which folders it can skip.
 *
 * A glob that matches a folder covers all below it. Within a list the deepest match decides, and
 * an exception wins a tie. */
#pragma once

#include <stdint.h>

#include "policy/paths/resolve.h"

enum { GLOB_MAX_PARTS = 60 };

typedef enum { VERDICT_FREE, VERDICT_PROTECTED, VERDICT_DENIED } Verdict;

typedef enum { PART_LITERAL, PART_PREFIX, PART_SUFFIX, PART_WILD, PART_ANY_DEPTH } PartType;

typedef struct {
    PartType type;
    const char *text; /* without the * of a prefix or suffix */
    size_t length;
} GlobPart;

typedef struct {
    const char *written;
    Strings root;        /* the leading components, taken literally */
    VEC(GlobPart) parts; /* the rest */
    size_t list;
    bool is_exception, needs_folder;
} Glob;

typedef struct {
    VEC(Glob) globs;
    VEC(Verdict) lists; /* what each list does to its matches */
    Links links;        /* followed to find where the globs lead */
    Strings files;      /* regular files at which following a glob ended */
} Globs;

/* Where the automaton stands: an array of globs_state_size words. */
typedef uint64_t GlobState;

/* Adds one author's list. Its exceptions apply to that list alone. */
void globs_add_list(Globs *globs, Strings list, Verdict effect, const Places *places);
/* The rest of a glob that starts at the workspace's .git, or NULL. */
const char *glob_below_git(const char *written);
/* Adds such globs of a `protect` list once more, as a list that starts at `folder`. */
void globs_add_git_list(Globs *globs, Strings list, const char *folder, const Places *places);
size_t globs_state_size(const Globs *globs);
/* The state at "/". */
void globs_start(const Globs *globs, GlobState *state);
/* The state at `name`, in a folder that has `depth` components and stands at `from`. */
void globs_step(const Globs *globs, const GlobState *from, size_t depth, const char *name,
                bool is_folder, GlobState *to);
/* `deciding`, unless NULL, receives the glob as it was written. */
Verdict globs_verdict(const Globs *globs, const GlobState *state, const char **deciding);
/* Whether anything below this folder could get another verdict than the folder. */
bool globs_differ_below(const Globs *globs, const GlobState *state);
/* If only certain names in this folder can match, adds them to `names` and returns true. */
bool globs_next_names(const Globs *globs, const GlobState *state, size_t depth, Strings *names);
/* Whether a glob spells out this very path on its way to something below it. */
bool globs_pass_through(const Globs *globs, const GlobState *state, size_t depth);
/* The verdict on one absolute, normalised path. */
Verdict globs_judge(const Globs *globs, const char *path, bool is_folder, const char **deciding);
/* globs_pass_through for one absolute, normalised path. */
bool globs_lead_below(const Globs *globs, const char *path);
