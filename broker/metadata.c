#include "broker/metadata.h"

#include <errno.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

#include "base/fd.h"
#include "base/path.h"

enum { NUMBER_FCHMODAT2 = 452 }; /* newer than some headers, and the same everywhere */

/* `file` is a link in /proc, which leads to the opened file even if that is itself a link. `values`
 * are the arguments after those that name it. Returns -1 with errno set, or 0. */
typedef int Change(const Call *call, const char *file, const uint64_t *values);

static int set_mode(const Call *, const char *file, const uint64_t *values)
{
    struct stat info;
    if (stat(file, &info) == 0 && S_ISLNK(info.st_mode))
        return errno = EOPNOTSUPP, -1;
    return chmod(file, (mode_t)values[0]);
}

static int set_owner(const Call *, const char *file, const uint64_t *values)
{
    return chown(file, (uid_t)values[0], (gid_t)values[1]);
}

static int set_times(const Call *call, const char *file, const uint64_t *values)
{
    struct timespec times[2];
    if (values[0] && !call_read(call, values[0], times, sizeof times))
        return -1;
    return utimensat(AT_FDCWD, file, values[0] ? times : NULL, 0);
}

#ifdef SYS_utime
static int set_microseconds(const Call *call, const char *file, const uint64_t *values)
{
    struct timeval times[2];
    if (values[0] && !call_read(call, values[0], times, sizeof times))
        return -1;
    return (int)syscall(SYS_utimes, file, values[0] ? times : NULL);
}

static int set_seconds(const Call *call, const char *file, const uint64_t *values)
{
    struct utimbuf times;
    if (values[0] && !call_read(call, values[0], &times, sizeof times))
        return -1;
    return utime(file, values[0] ? &times : NULL);
}
#endif

static int set_attribute(const Call *call, const char *file, const uint64_t *values)
{
    static char name[XATTR_NAME_MAX + 1], value[XATTR_SIZE_MAX];
    if (values[2] > sizeof value)
        return errno = E2BIG, -1;
    if (!call_read_text(call, values[0], name, sizeof name) ||
        !call_read(call, values[1], value, values[2]))
        return -1;
    return setxattr(file, name, value, values[2], (int)values[3]);
}

static int remove_attribute(const Call *call, const char *file, const uint64_t *values)
{
    char name[XATTR_NAME_MAX + 1];
    return call_read_text(call, values[0], name, sizeof name) ? removexattr(file, name) : -1;
}

/* How the first arguments name the file. With the last, a null path means the descriptor. */
typedef enum { BY_PATH, BY_LINK, BY_DESCRIPTOR, BY_BOTH, BY_EITHER } Naming;

typedef struct {
    int number;
    Naming naming;
    Change *change;
    int flags; /* the argument that holds AT_ flags, or 0 */
} Row;

static const Row rows[] = {
    {SYS_fchmod, BY_DESCRIPTOR, set_mode},
    {SYS_fchmodat, BY_BOTH, set_mode},
    {NUMBER_FCHMODAT2, BY_BOTH, set_mode, 3},
    {SYS_fchown, BY_DESCRIPTOR, set_owner},
    {SYS_fchownat, BY_BOTH, set_owner, 4},
    {SYS_utimensat, BY_EITHER, set_times, 3},
    {SYS_setxattr, BY_PATH, set_attribute},
    {SYS_lsetxattr, BY_LINK, set_attribute},
    {SYS_fsetxattr, BY_DESCRIPTOR, set_attribute},
    {SYS_removexattr, BY_PATH, remove_attribute},
    {SYS_lremovexattr, BY_LINK, remove_attribute},
    {SYS_fremovexattr, BY_DESCRIPTOR, remove_attribute},
#ifdef SYS_utime
    {SYS_chmod, BY_PATH, set_mode},
    {SYS_chown, BY_PATH, set_owner},
    {SYS_lchown, BY_LINK, set_owner},
    {SYS_utime, BY_PATH, set_seconds},
    {SYS_utimes, BY_PATH, set_microseconds},
    {SYS_futimesat, BY_EITHER, set_microseconds},
#endif
};

/* These names would lead to the broker's own descriptors. One that does so by a detour is judged
 * like any other file. */
static int open_as_caller(const Call *call, int folder, const char *path, int flags)
{
    static const char *const selves[][2] = {
        {"/proc/self/", ""}, {"/proc/thread-self/", ""}, {"/dev/fd/", "fd/"}};
    char theirs[PATH_MAX + 32];
    for (size_t i = 0; i < COUNT(selves); i++) {
        size_t length = strlen(selves[i][0]);
        if (strncmp(path, selves[i][0], length) != 0)
            continue;
        snprintf(theirs, sizeof theirs, "/proc/%d/%s%s", call->thread, selves[i][1], path + length);
        return open(theirs, flags);
    }
    AUTO_FD start = *path == '/' ? -1 : call_open_descriptor(call, folder);
    return *path == '/' || start >= 0 ? openat(start, path, flags) : -1;
}

static int open_file(const Call *call, const Row *row)
{
    char path[PATH_MAX];
    bool has_descriptor = row->naming >= BY_DESCRIPTOR;
    int fd = has_descriptor ? (int)call->arguments[0] : AT_FDCWD;
    int flags = row->flags ? (int)call->arguments[row->flags] : 0;
    uint64_t address = call->arguments[has_descriptor];
    if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return errno = EINVAL, -1;
    if (row->naming == BY_DESCRIPTOR || (row->naming == BY_EITHER && !address))
        return fd < 0 ? (errno = EBADF, -1) : call_open_descriptor(call, fd);
    if (!call_read_text(call, address, path, sizeof path))
        return -1;
    if (!*path && flags & AT_EMPTY_PATH)
        return call_open_descriptor(call, fd);
    bool follows = row->naming != BY_LINK && !(flags & AT_SYMLINK_NOFOLLOW);
    return open_as_caller(call, fd, path, O_PATH | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW));
}

/* A device such as /dev/null may be written and touched, but is not the command's to change. What
 * has no name (a pipe, a memfd) is nobody else's to find. */
static bool may_change(const SandboxSpec *spec, const char *file, bool only_touches)
{
    char real[PATH_MAX + 1] = "";
    struct stat info;
    if (readlink(file, real, PATH_MAX) < 0 || stat(file, &info) < 0 ||
        (!only_touches && (S_ISCHR(info.st_mode) || S_ISBLK(info.st_mode))))
        return false;
    if (info.st_nlink == 0 || (*real != '/' && (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode))))
        return true;
    EACH (step, spec->steps)
        if (step->ops & OP_EDIT && path_within(real, step->target))
            return true;
    return false;
}

int metadata_change(const SandboxSpec *spec, const Call *call, int number)
{
    const Row *row = rows;
    while (row->number != number)
        if (++row == rows + COUNT(rows))
            return -ENOSYS;
    AUTO_FD fd = open_file(call, row);
    if (fd < 0)
        return -errno;
    char file[32];
    snprintf(file, sizeof file, "/proc/self/fd/%d", fd);
    const uint64_t *values = call->arguments + (row->naming >= BY_BOTH ? 2 : 1);
    if (!may_change(spec, file, row->change == set_times && !values[0]))
        return -EACCES;
    return row->change(call, file, values) < 0 ? -errno : 0;
}
