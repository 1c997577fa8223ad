/* What a ceiling keeps for the skills in certain folders: `trust: core`, and some secrets. */
#pragma once

#include "policy/grant/grant.h"

/* Why the command may be something else than a script of a skill in the real `folders`, or NULL.
 * `list` names those folders in the answer. */
const char *entitle_objection(const Grant *grant, Strings folders, const char *list);
/* Drops the secrets that are kept for other skills, and announces those that any skill may have. */
void entitle_secrets(Grant *grant, const Request *request);
