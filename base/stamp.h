/* Enough of a file's metadata to tell later whether it is still the same. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct {
    mode_t mode; /* 0 if nothing is there */
    uint64_t inode;
    int64_t size, mtime_ns, ctime_ns;
    int64_t born_ns; /* 0 if it is not known; tells apart two files that had one inode number */
    unsigned links;
} Stamp;

/* Of `name` in `folder`, without following it, or of `folder` itself if `name` is "". These fail,
 * through errno, only if it cannot be known what is there. */
bool stamp_at(int folder, const char *name, Stamp *stamp);
/* Of an absolute path in which no folder is a link. */
bool stamp_path(const char *path, Stamp *stamp);

/* Each of these includes the one before. A rename moves the change time, and only the last looks
 * at that. A folder's size and times follow its entries, and do not count. */
bool stamp_same_object(const Stamp *a, const Stamp *b);
bool stamp_same_contents(const Stamp *a, const Stamp *b);
bool stamp_same_mode(const Stamp *a, const Stamp *b);
bool stamp_untouched(const Stamp *a, const Stamp *b);

/* A time later than every file's so far. */
int64_t stamp_now(void);
/* Waits for the coarse clock that stamps files, so that any later change gets at least `time_ns`.
 */
void stamp_await(int64_t time_ns);
