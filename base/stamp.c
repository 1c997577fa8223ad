#include "base/stamp.h"

#include <time.h>

#include "base/fd.h"

static int64_t nanoseconds(int64_t seconds, int64_t rest)
{
    return (int64_t)((uint64_t)seconds * 1000000000 + (uint64_t)rest);
}

static int64_t time_of(struct statx_timestamp time)
{
    return nanoseconds(time.tv_sec, time.tv_nsec);
}

bool stamp_at(int folder, const char *name, Stamp *stamp)
{
    struct statx info;
    *stamp = (Stamp){0};
    if (folder == -1 || statx(folder, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
                              STATX_BASIC_STATS | STATX_BTIME, &info) < 0)
        return errno == ENOENT || errno == ENOTDIR;
    *stamp = (Stamp){
        .mode = info.stx_mode,
        .inode = info.stx_ino,
        .size = (int64_t)info.stx_size,
        .mtime_ns = time_of(info.stx_mtime),
        .ctime_ns = time_of(info.stx_ctime),
        .born_ns = info.stx_mask & STATX_BTIME ? time_of(info.stx_btime) : 0,
        .links = info.stx_nlink,
    };
    return true;
}

bool stamp_path(const char *path, Stamp *stamp)
{
    AUTO_FD fd = open_without_links(AT_FDCWD, path, O_PATH | O_NOFOLLOW, 0);
    return stamp_at(fd, "", stamp);
}

bool stamp_same_object(const Stamp *a, const Stamp *b)
{
    return (a->mode & S_IFMT) == (b->mode & S_IFMT) && a->inode == b->inode &&
           (!a->born_ns || !b->born_ns || a->born_ns == b->born_ns);
}

bool stamp_same_contents(const Stamp *a, const Stamp *b)
{
    return stamp_same_object(a, b) &&
           (S_ISDIR(a->mode) || (a->size == b->size && a->mtime_ns == b->mtime_ns));
}

bool stamp_same_mode(const Stamp *a, const Stamp *b)
{
    return stamp_same_contents(a, b) && a->mode == b->mode;
}

bool stamp_untouched(const Stamp *a, const Stamp *b)
{
    return stamp_same_mode(a, b) && (S_ISDIR(a->mode) || a->ctime_ns == b->ctime_ns);
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return nanoseconds(now.tv_sec, now.tv_nsec);
}

int64_t stamp_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

void stamp_await(int64_t time_ns)
{
    for (int tries = 0; tries < 50 && read_clock(CLOCK_REALTIME_COARSE) < time_ns; tries++)
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
}
