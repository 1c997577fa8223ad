/* Paths as the command spells them, where `workspace_at` or `rootfs` sets them apart from the
 * host's. */
#pragma once

#include "policy/grant/grant.h"

/* Follows links as the command would. `real` is the object's path on the host. */
Resolved inside_resolve(const Grant *grant, const char *absolute);
/* Whether a real path is part of the `rootfs`. */
bool inside_is_image(const Grant *grant, const char *path);
/* Whether the command finds something of the `rootfs` at this path. */
bool inside_image_provides(const Grant *grant, const char *absolute);
/* Fails if there is a `rootfs` that cannot be shown. */
bool inside_check_image(const Grant *grant);
/* Finds the program and the script anew, and returns true, if the command names either by where
 * the workspace will appear. */
bool inside_find_command(Grant *grant);
