/* Declarations that the operator keeps in cordon's config folder, in place of a skill's own. */
#pragma once

#include "policy/sources/skill.h"

/* The file for the skill in this real folder. Neither it nor its folder need exist. */
const char *saved_path(const Places *places, const char *folder);
/* What such a file holds, for a map of declaration keys. */
const char *saved_text(const cJSON *declaration);
/* `*is_saved` says whether the skill has one. One that cannot be read is an error. */
bool saved_load(const Places *places, const char *folder, Policy *declaration, bool *is_saved);
