/* The kernel's descriptor-based mount calls. Every mount is nosuid. Each takes -1 for a descriptor
 * and fails with errno as it stands, so that calls can be chained. */
#pragma once

#include <linux/mount.h>
#include <stdbool.h>

/* `options` holds names and values in turn; a NULL value makes a flag, a NULL name ends it. */
int mount_new(const char *type, const char *const *options, unsigned attributes);
/* A detached copy of all that is mounted at and below `source`. */
int mount_clone(int source, unsigned attributes);
bool mount_restrict(int mount, unsigned attributes, unsigned recursion);
bool mount_move(int mount, int target);
