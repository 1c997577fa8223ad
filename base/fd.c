#include "base/fd.h"

#include <errno.h>
#include <limits.h>
#include <linux/openat2.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/path.h"

void fd_close(int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}

int fd_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

bool fd_leaves_some_to_spare(int fd)
{
    enum { SPARE = 64 };
    struct rlimit limit;
    rlim_t needed = (rlim_t)fd + SPARE;
    if (fd < SPARE)
        return true;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return false;
    errno = EMFILE;
    return needed <= limit.rlim_cur ||
           (needed <= limit.rlim_max &&
            setrlimit(RLIMIT_NOFILE, &(struct rlimit){needed, limit.rlim_max}) == 0);
}

bool fd_close_others(const int *kept, size_t count)
{
    for (unsigned first = 3;;) {
        unsigned next_kept = UINT_MAX;
        for (size_t i = 0; i < count; i++)
            if (kept[i] >= (int)first)
                next_kept = MIN(next_kept, (unsigned)kept[i]);
        if (next_kept > first && syscall(SYS_close_range, first, next_kept - 1, 0) < 0)
            return false;
        if (next_kept == UINT_MAX)
            return true;
        first = next_kept + 1;
    }
}

int fd_named(const char *path)
{
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    if (*path != '/')
        return -1;
    path = path_normalise(path);
    for (size_t fd = 0; fd < COUNT(standard); fd++)
        if (text_equal(path, standard[fd]))
            return (int)fd;
    const char *folder = path_parent(path), *name = path_name(path);
    bool is_number = strlen(name) < 10 && !name[strspn(name, "0123456789")];
    return is_number && (text_equal(folder, "/dev/fd") || text_equal(folder, "/proc/self/fd"))
               ? (int)strtol(name, NULL, 10)
               : -1;
}

int fd_borrow(int fd, int access_mode)
{
    /* One that closes on exec cannot have been inherited, so it is cordon's own. */
    int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
    if (fcntl(fd, F_GETFD) == 0 && (mode == access_mode || mode == O_RDWR))
        return fcntl(fd, F_DUPFD_CLOEXEC, 3);
    errno = EBADF;
    return -1;
}

static int open_component(int folder, const char *name, int flags, mode_t mode, bool link_is_fine)
{
    AUTO_FD fd = openat(folder, name, flags | O_NOFOLLOW | O_CLOEXEC, mode);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0)
        return -1;
    if (S_ISLNK(info.st_mode) && !link_is_fine) {
        errno = ELOOP;
        return -1;
    }
    return fd_take(&fd);
}

/* For sandboxes that hide openat2, cordon's own among them. */
static int open_stepwise(int folder, const char *path, int flags, mode_t mode)
{
    char copy[PATH_MAX];
    if (snprintf(copy, sizeof copy, "%s", path) >= (int)sizeof copy) {
        errno = ENAMETOOLONG;
        return -1;
    }
    AUTO_FD here = openat(folder, *path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);
    char *name = copy;
    for (char *slash; here >= 0 && (slash = strchr(name, '/')); name = slash + 1) {
        *slash = '\0';
        AUTO_FD above = here;
        here = open_component(above, *name ? name : ".", O_PATH, 0, false);
    }
    return here < 0 ? -1
                    : open_component(here, *name ? name : ".", flags, mode, flags & O_NOFOLLOW);
}

int open_without_links(int folder, const char *path, int flags, mode_t mode)
{
    struct open_how how = {
        .flags = (unsigned)(flags | O_CLOEXEC),
        .mode = flags & O_CREAT ? mode : 0,
        .resolve = RESOLVE_NO_SYMLINKS,
    };
    int fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
    return fd < 0 && errno == ENOSYS ? open_stepwise(folder, path, flags, mode) : fd;
}

int open_parent_without_links(const char *path)
{
    return open_without_links(AT_FDCWD, path_parent(path), O_PATH | O_DIRECTORY, 0);
}

int open_or_make_folder(const char *path, mode_t mode)
{
    int folder = open_without_links(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
    if (folder >= 0 || errno != ENOENT)
        return folder;
    AUTO_FD above = open_or_make_folder(path_parent(path), mode);
    if (above < 0 || (mkdirat(above, path_name(path), mode) < 0 && errno != EEXIST))
        return -1;
    return open_without_links(above, path_name(path), O_PATH | O_DIRECTORY, 0);
}

bool make_folders(int folder, const char *path, mode_t mode)
{
    if (mkdirat(folder, path, mode) == 0 || errno == EEXIST)
        return true;
    const char *parent = path_parent(path);
    return errno == ENOENT && !text_equal(parent, path) && make_folders(folder, parent, mode) &&
           (mkdirat(folder, path, mode) == 0 || errno == EEXIST);
}

bool write_all(int fd, const void *bytes, size_t length)
{
    for (const char *next = bytes; length > 0;) {
        ssize_t written = write(fd, next, length);
        if (written >= 0) {
            next += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool read_up_to(int fd, size_t limit, Buffer *out)
{
    char chunk[16384];
    buffer_add(out, "", 0);
    while (limit > 0) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, MIN(limit, sizeof chunk)));
        if (got <= 0)
            return got == 0;
        buffer_add(out, chunk, (size_t)got);
        limit -= (size_t)got;
    }
    return true;
}

char *read_small_file(int folder, const char *path)
{
    AUTO_FD fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    AUTO_BUFFER contents = {0};
    return fd >= 0 && read_up_to(fd, 16 << 20, &contents) ? buffer_keep(&contents) : NULL;
}

bool write_setting(int folder, const char *path, const char *text)
{
    AUTO_FD fd = openat(folder, path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write_all(fd, text, strlen(text));
}
