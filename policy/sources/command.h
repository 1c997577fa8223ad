/* What a command line would start on the host: the program, and the script if there is one. */
#pragma once

#include "policy/keys/policy.h"
#include "policy/paths/resolve.h"

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

typedef struct {
    Strings words;       /* with an alias expanded; empty if there is no command */
    Strings arguments;   /* the words after the script, or else after the program */
    const char *alias;   /* the alias that was used, or NULL */
    const char *found;   /* the program by the name it was found under, or NULL */
    const char *program; /* its real path */
    const char *script;  /* the real path of the file that a known interpreter is given, or NULL */
    Links links;         /* followed on the way to the script, or else to the program */
    bool runs_only_script; /* the interpreter is the system's, and no option brings in other code */
} Command;

bool command_find(Strings words, Entries aliases, const Places *places, Command *command);
/* Every executable file that `name` could mean on the caller's PATH, in order. */
Strings command_candidates(const char *name, const char *cwd);
/* The caller's PATH, or the usual one. */
const char *command_search_path(void);
/* Whether a program of this name runs whatever code its arguments name. */
bool command_is_interpreter(const char *name);
/* A copy without the words before `first`. */
Strings words_from(Strings words, size_t first);
/* Whether a program's name, less a version number, is among the words of `names`. */
bool command_is_named(const char *name, const char *names);
/* The relative paths of the files that `python -m` might run for a module, in order. */
Strings command_module_files(const char *module);
