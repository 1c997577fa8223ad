/* Descriptors and whole files. These report through errno alone; callers know the context. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"

/* A descriptor that is closed at the end of its scope. */
#define AUTO_FD __attribute__((cleanup(fd_close))) int

/* Closes *fd if it is open, marks it closed and leaves errno alone. */
void fd_close(int *fd);
/* Hands a descriptor out of an AUTO_FD. */
int fd_take(int *fd);
/* Whether `fd` can stay open without starving the rest. Raises the soft limit as far as it must. */
bool fd_leaves_some_to_spare(int fd);
/* Closes every descriptor from 3 up that is not in `kept`. */
bool fd_close_others(const int *kept, size_t count);

/* The descriptor that a path such as /dev/fd/3 or /dev/stdin names, or -1. */
int fd_named(const char *path);
/* A copy of one of the caller's descriptors, for O_RDONLY or O_WRONLY. Opening its name again
 * would fail for a socket, and for another user's pipe. */
int fd_borrow(int fd, int access_mode);

/* Opens `path` below `folder` (or an absolute one) and fails with ELOOP if any component is a
 * link. With O_PATH | O_NOFOLLOW the last component may be a link, which is itself opened. */
int open_without_links(int folder, const char *path, int flags, mode_t mode);
/* Opens the folder that holds the absolute `path`, the same way. */
int open_parent_without_links(const char *path);
/* Opens the absolute `path` the same way, first making it and the missing folders above it. */
int open_or_make_folder(const char *path, mode_t mode);
/* Makes the folder `path` and the missing ones above it. This one follows links, for cordon's own
 * folders: ~/.local may well be one. */
bool make_folders(int folder, const char *path, mode_t mode);

bool write_all(int fd, const void *bytes, size_t length);
/* Appends what is left of `fd`, but at most `limit` bytes. */
bool read_up_to(int fd, size_t limit, Buffer *out);
/* A small file as a string in the arena, or NULL. */
char *read_small_file(int folder, const char *path);
/* Writes to a file that exists, such as a kernel setting. */
bool write_setting(int folder, const char *path, const char *text);
