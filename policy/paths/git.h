/* Where git keeps the files of the workspace's repository. */
#pragma once

#include "policy/paths/resolve.h"

/* The real folders other than ./.git: a linked worktree's own and its common one, a submodule's, or
 * that of a repository above the workspace. They are the working tree's word: grant nothing by it.
 */
Strings git_folders_elsewhere(const Places *places);
