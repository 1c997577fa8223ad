/* Finding a skill and reading what it declares. */
#pragma once

#include "policy/sources/command.h"

typedef struct {
    const char *folder;   /* real; NULL if there is no skill */
    const char *manifest; /* its SKILL.md */
    const char *script;   /* what is run, if that really lies in the folder */
    Links links;          /* in the name that --skill gave */
} Skill;

/* The nearest skill in or above the command's script or program, if any. */
Skill skill_search(const Command *command, const Places *places);
bool skill_at(const char *folder, const Command *command, const Places *places, Skill *skill);

/* Reads the front matter of a SKILL.md. Near misses of cordon's keys go to `warnings`. */
bool declaration_from_manifest(const char *text, const char *file, Policy *declaration,
                               Strings *warnings);
/* Parses the YAML between a SKILL.md's two lines of dashes. */
bool manifest_parse(const char *yaml, const char *file, size_t first_line, Node *root);
/* Reads a YAML or JSON file, or a pipe, that holds only declaration keys. */
bool declaration_from_file(const char *path, Policy *declaration, Strings *warnings);
/* What a skill that declares nothing asks for. */
Policy declaration_empty(const char *origin);
