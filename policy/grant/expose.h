/* Adds paths of the caller's machine to what the command may read unasked. */
#pragma once

#include "policy/grant/grant.h"

/* Whether a repository may have shipped what is at this real path. */
bool expose_is_working_tree(const Grant *grant, const char *path);
/* Whether something is there, and neither a repository nor a command could have chosen what. */
bool expose_is_sound(const Grant *grant, const Resolved *resolved);
/* Whether it is a folder that many programs keep their files in: the home, ~/.local or above. */
bool expose_is_shared(const Grant *grant, const char *real);
/* Whether the command sees it anyway, or by an earlier call of `expose`. */
bool expose_is_needless(const Grant *grant, const char *real);
/* Shows `path`, without the real paths in `closed`. With a `root`, links may not lead out of it. */
void expose(Grant *grant, const char *path, const char *root, Strings closed);
