/* The contents of a regular file, or the target of a link. These report through errno. */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"

/* Opens `path` below `folder` without following links; a link itself is opened as a path. */
int contents_open(int folder, const char *path, mode_t type);
bool contents_read(int fd, mode_t type, size_t limit, Buffer *out);
/* False also if either cannot be read. */
bool contents_equal(int a, int b, mode_t type);
/* Copies a regular file into an empty one, keeping its holes and its modification time. */
bool contents_copy(int from, int to);
