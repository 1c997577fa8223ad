#include "monitor/writes/held_file.h"

#include <sys/sendfile.h>

#include "base/contents.h"
#include "base/fd.h"
#include "policy/grant/judge.h"

/* A sparse file costs the command nothing, whatever its size. */
enum { LARGEST_WRITTEN = 256 << 20, LARGEST_COMPARED = 16 << 20 };

int held_file_find(const Sandbox *sandbox, int root, const char *path)
{
    const char *place = grant_inside(sandbox->grant, path);
    int fd = open_without_links(root, place + 1, O_PATH, 0);
    if (fd >= 0 || errno != ELOOP || !sandbox->has_own_root)
        return fd;
    /* The plan may move a branch of /tmp aside. */
    return open_without_links(root, text_format("%s/host%s", sandbox->spec.scratch + 1, place),
                              O_PATH, 0);
}

bool held_file_open(HeldFile *file, const Sandbox *sandbox, int root, const char *path)
{
    const Grant *grant = sandbox->grant;
    *file = (HeldFile){path, -1};
    if (!(rules_ops_at(grant->view, path) & OP_EDIT) ||
        rules_ops_at(sandbox->needs.masks.rules, path) ||
        !grant_judge(grant, BY_COMMAND, OP_EDIT, path, false).allowed)
        return errno = EPERM, false;
    AUTO_FD fd = held_file_find(sandbox, root, path);
    if (fd < 0 || fstat(fd, &file->before) < 0)
        return false;
    if (!S_ISREG(file->before.st_mode))
        return errno = EPERM, false;
    if (!fd_leaves_some_to_spare(fd))
        return false;
    file->fd = fd_take(&fd);
    return true;
}

bool held_file_is_stale(const HeldFile *file)
{
    struct stat held, named;
    return fstat(file->fd, &held) < 0 || stat(file->path, &named) < 0 ||
           held.st_dev != named.st_dev || held.st_ino != named.st_ino;
}

bool held_file_was_written(const HeldFile *file)
{
    struct stat now;
    return fstat(file->fd, &now) < 0 || now.st_size != file->before.st_size ||
           now.st_mtim.tv_sec != file->before.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != file->before.st_mtim.tv_nsec;
}

int held_file_reopen(int fd, int flags)
{
    return open(text_format("/proc/self/fd/%d", fd), flags | O_NONBLOCK | O_CLOEXEC);
}

/* Root has capabilities here that the command lacked: they pass over the file's mode, and let a
 * setuid bit survive a write. */
static bool needs_no_capability(const struct stat *info)
{
    mode_t needed = info->st_uid == geteuid()   ? S_IWUSR
                    : info->st_gid == getegid() ? S_IWGRP
                                                : S_IWOTH;
    errno = EACCES;
    return !(info->st_mode & (S_ISUID | S_ISGID)) && (geteuid() != 0 || info->st_mode & needed);
}

bool held_file_overwrite(const HeldFile *file, int from)
{
    struct stat old, new;
    if (fstat(file->fd, &old) < 0 || fstat(from, &new) < 0 || !needs_no_capability(&old))
        return false;
    if (new.st_size > LARGEST_WRITTEN)
        return errno = EFBIG, false;
    AUTO_FD to = held_file_reopen(file->fd, O_WRONLY);
    /* A full disk must show before the old contents are touched. */
    if (to < 0 || (new.st_size &&fallocate(to, FALLOC_FL_KEEP_SIZE, 0, new.st_size) < 0 &&
                   errno != EOPNOTSUPP))
        return false;
    /* The command may count on others not reading what it saved. */
    mode_t closed = old.st_mode & ~new.st_mode &(S_IROTH | S_IRGRP);
    if (closed && fchmod(to, old.st_mode & ALLPERMS & ~closed) < 0)
        return false;
    for (off_t done = 0; done < new.st_size;) {
        errno = EIO;
        if (sendfile(to, from, &done, (size_t)(new.st_size - done)) <= 0)
            return false;
    }
    return ftruncate(to, new.st_size) == 0 && close(fd_take(&to)) == 0;
}

bool held_file_same_contents(int from, int other)
{
    struct stat a, b;
    if (fstat(from, &a) < 0 || fstat(other, &b) < 0 || !S_ISREG(b.st_mode) ||
        a.st_size != b.st_size || a.st_size > LARGEST_COMPARED)
        return false;
    AUTO_FD readable = held_file_reopen(other, O_RDONLY);
    return readable >= 0 && contents_equal(from, readable, S_IFREG);
}
