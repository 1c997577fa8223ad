/* Adds paths of the caller's machine to what the command may read unasked. */
#pragma once

#include "policy/grant/credentials.h"

/* Starts as {grant}. The rest is looked up when it is first needed, which most runs spare. */
typedef struct {
    Grant *grant;
    const char *repository; /* the outermost one around the workspace, or "" */
    Strings shared;
    Credentials credentials;
} Exposure;

/* Whether the workspace's repository may have shipped what is at this real path. */
bool expose_is_shipped(Exposure *exposure, const char *real);
/* Whether something is there, outside the workspace, and neither a repository nor a command could
 * have chosen what. */
bool expose_is_sound(Exposure *exposure, const Resolved *resolved);
/* Whether it is a folder that many programs keep their files in: the home, ~/.local or above. */
bool expose_is_shared(Exposure *exposure, const char *real);
/* Whether the command sees it anyway, or by an earlier call of `expose`. */
bool expose_is_needless(const Grant *grant, const char *real);
/* Shows `path`, without the real paths in `closed`. With a `root`, links may not lead out of it. */
void expose(Exposure *exposure, const char *path, const char *root, Strings closed);
/* How the operator can show these paths, as the end of a sentence. */
const char *expose_advice(const Grant *grant, Strings paths);
