/* Paths as the command spells them, where `workspace_at` or `rootfs` sets them apart from the
 * host's. */
#pragma once

#include "policy/grant.h"

/* Follows links as the command would. `real` is the object's path on the host. */
Resolved inside_resolve(const Grant *grant, const char *absolute);
/* Whether a real path is part of the `rootfs`. */
bool inside_is_image(const Grant *grant, const char *path);
