/* A command, with what the wrappers that were taken off it said about its surroundings. */
#pragma once

#include "base/path.h"

typedef struct {
    Strings words;
    const char *cwd, *home; /* absolute; `cwd` may hold links and ".." */
    Strings assignments;    /* NAME=VALUE, in order */
    const char *module;     /* for Python to run; `words` are then its arguments alone */
    Strings patterns;       /* the words that a shell would expand to names of files */
    Strings reads, writes;  /* the absolute paths of a shell's redirections */
} Invocation;
