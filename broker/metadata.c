#include "broker/metadata.h"

#include <errno.h>
#include <linux/limits.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

#include "base/fd.h"
#include "broker/held.h"
#include "broker/lookup.h"

enum { NUMBER_FCHMODAT2 = 452 }; /* newer than some headers, and the same everywhere */

/* `file` is a link in /proc, which leads to the opened file even if that is itself a link. `values`
 * are the arguments after those that name it. Returns -1 with errno set, or 0. */
typedef int Change(const Call *call, const char *file, const uint64_t *values);

/* A setgid file would outlive the sandbox, and a folder is harmless. */
static int set_mode(const Call *, const char *file, const uint64_t *values)
{
    struct stat info;
    if (stat(file, &info) < 0)
        return -1;
    if (S_ISLNK(info.st_mode))
        return errno = EOPNOTSUPP, -1;
    if (values[0] & S_ISGID && !S_ISDIR(info.st_mode))
        return errno = EPERM, -1;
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

static bool find_file(const Call *call, const Row *row, Found *found)
{
    char path[PATH_MAX] = "";
    bool has_descriptor = row->naming >= BY_DESCRIPTOR;
    int fd = has_descriptor ? (int)call->arguments[0] : AT_FDCWD;
    int flags = row->flags ? (int)call->arguments[row->flags] : 0;
    uint64_t address = call->arguments[has_descriptor];
    bool has_path = row->naming != BY_DESCRIPTOR && (row->naming != BY_EITHER || address);
    if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return errno = EINVAL, false;
    if (has_path ? !call_read_text(call, address, path, sizeof path) : fd < 0 && (errno = EBADF))
        return false;
    if (has_path && !*path && !(flags & AT_EMPTY_PATH))
        return errno = ENOENT, false;
    bool follows = row->naming != BY_LINK && !(flags & AT_SYMLINK_NOFOLLOW);
    return lookup_existing(call, fd, path, follows ? END_FOLLOWED : END_UNFOLLOWED, found);
}

/* A device such as /dev/null may be written and touched, but is not the command's to change. What
 * has no name (a pipe, a memfd) is nobody else's to find. */
static int refusal(const Found *found, bool only_touches)
{
    mode_t type = found->info.st_mode;
    if (!only_touches && (S_ISCHR(type) || S_ISBLK(type)))
        return EACCES;
    if (found->info.st_nlink == 0 || (*found->path != '/' && (S_ISFIFO(type) || S_ISSOCK(type))))
        return 0;
    if (!held_has_rule(OP_EDIT, found->path))
        return EACCES;
    return held_refusal(OP_EDIT, found->path, S_ISDIR(type)) ? EROFS : 0;
}

int metadata_change(const Call *call, int number)
{
    const Row *row = rows;
    while (row->number != number)
        if (++row == rows + COUNT(rows))
            return -ENOSYS;
    AUTO_FOUND(found);
    const uint64_t *values = call->arguments + (row->naming >= BY_BOTH ? 2 : 1);
    if (!find_file(call, row, &found) ||
        (errno = refusal(&found, row->change == set_times && !values[0])))
        return -errno;
    return row->change(call, found_link(&found), values) < 0 ? -errno : 0;
}
