/* What to execute, given what the command will be able to see. */
#pragma once

#include "policy/grant/grant.h"

typedef struct {
    const char *path; /* to execute, as the command would spell it */
    const char
        *real; /* the host's file that was asked for: the script, if `path` is its interpreter */
    Strings words;
} Program;

/* Adds a line to `notes` if the caller's own interpreter is passed over. Fails with 126 or 127. */
bool program_choose(const Grant *grant, Program *program, Strings *notes);
/* Adds a line for what is known to fail later, less clearly. */
void program_add_hints(const Grant *grant, Strings *notes);
