/* The kernel's descriptor-based mount calls. Every mount is nosuid. Each takes -1 for a descriptor
 * and fails with errno as it stands, so that calls can be chained. */
#pragma once

#include <linux/mount.h>
#include <stdbool.h>

/* `options` holds names and values in turn; a NULL value makes a flag, a NULL name ends it. */
int mount_new(const char *type, const char *const *options, unsigned attributes);
/* A detached copy of all that is mounted at and below `source`. */
int mount_clone(int source, unsigned attributes);
/* Those that take a `name` act on that entry of `folder`, even if it is a link. An empty name
 * means the descriptor itself. */
int mount_clone_at(int folder, const char *name, unsigned attributes);
bool mount_move(int mount, int folder, const char *name);
bool mount_restrict(int mount, unsigned attributes, unsigned recursion);
