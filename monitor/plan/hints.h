/* What to grant when a program or a repository is out of sight. Each hint is safe to follow. */
#pragma once

#include "policy/grant/grant.h"

/* For a program that the sandbox lacks, by the name that it was found under. */
const char *hint_for_program(const Grant *grant, const char *path);
/* For a linked worktree whose repository the sandbox lacks; otherwise NULL. */
const char *hint_for_worktree(const Grant *grant);
