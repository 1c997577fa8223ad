/* What a patch must know of git, so that `git apply` takes it. */
#pragma once

#include <stdbool.h>

/* The top of the work tree that git would find from `folder`, or `folder` if there is none. */
const char *git_top_of(const char *folder);
/* The outermost .git at or above `path` and below `workspace`, in any spelling that git refuses to
 * patch; or NULL. */
const char *git_folder_above(const char *path, const char *workspace);
/* Whether git would later run or obey this path in a .git folder. */
bool git_acts_on(const char *name);
