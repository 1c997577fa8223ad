/* The data files of profiles/, which the build puts into the binary. */
#pragma once

typedef struct {
    const char *name; /* such as "ceilings/ci.yml" */
    const char *text;
} Builtin;

/* Ends with an entry that has no name. */
extern const Builtin builtins[];

/* The text of one file, or NULL. */
const char *builtin_text(const char *name);
