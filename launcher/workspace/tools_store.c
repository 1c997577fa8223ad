#include "launcher/workspace/tools_store.h"

#include <linux/limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/xattr.h>

#include "base/fd.h"
#include "base/tree.h"

enum { LOCK_ATTEMPTS = 1000, LOCK_PAUSE_MS = 5 };

/* From here on an interruption would leave a draft or half a file, and cordon is about to exit. */
static void ignore_interruptions(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
}

static int open_or_make_folder(const char *real)
{
    int folder = open_without_links(AT_FDCWD, real, O_PATH | O_DIRECTORY, 0);
    if (folder >= 0 || errno != ENOENT)
        return folder;
    AUTO_FD above = open_or_make_folder(path_parent(real));
    if (above < 0 || (mkdirat(above, path_name(real), 0777) < 0 && errno != EEXIST))
        return -1;
    return open_without_links(above, path_name(real), O_PATH | O_DIRECTORY, 0);
}

/* Without its access list, the same mode bits could open a file to more people. */
static bool copy_access_list(int from, int to)
{
    static const char name[] = "system.posix_acl_access";
    char *value = arena_alloc(XATTR_SIZE_MAX);
    ssize_t size = fgetxattr(from, name, value, XATTR_SIZE_MAX);
    if (size >= 0)
        return fsetxattr(to, name, value, (size_t)size, 0) == 0;
    return fremovexattr(to, name) == 0 || errno == ENODATA || errno == ENOTSUP;
}

/* Set-id bits go, as they do when the kernel sees a write. */
static bool copy_permissions(const Held *old, int fd)
{
    struct stat info;
    if (fstat(fd, &info) < 0)
        return false;
    bool has_same_owner = info.st_uid == old->info.st_uid && info.st_gid == old->info.st_gid;
    return (has_same_owner || fchown(fd, old->info.st_uid, old->info.st_gid) == 0) &&
           copy_access_list(old->fd, fd) && fchmod(fd, old->info.st_mode & 0777) == 0;
}

static bool publish(int folder, const char *draft, const char *name, bool may_replace)
{
    if (may_replace)
        return renameat(folder, draft, folder, name) == 0;
    /* Some file systems, NFS among them, lack the flag. */
    return renameat2(folder, draft, folder, name, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && linkat(folder, draft, folder, name, 0) == 0);
}

bool store_by_draft(int folder, const char *name, const Held *old, const Buffer *contents)
{
    const char *draft = text_format(".cordon-%s", random_name(16));
    AUTO_FD fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (fd < 0)
        return false;
    bool is_stored = write_all(fd, contents->data, contents->length) &&
                     (!old || copy_permissions(old, fd)) && fsync(fd) == 0 &&
                     publish(folder, draft, name, old != NULL);
    int cause = errno;
    unlinkat(folder, draft, 0);
    errno = cause;
    return is_stored;
}

bool store_new(const Subject *subject, const Buffer *contents)
{
    const char *real = subject->found.real;
    ignore_interruptions();
    AUTO_FD folder = open_or_make_folder(path_parent(real));
    return (folder >= 0 && store_by_draft(folder, path_name(real), NULL, contents)) ||
           subject_fail_errno(subject);
}

/* The tool that had the lock may have replaced the file. */
static bool lock_if_current(const Held *held, const char *name)
{
    struct stat now;
    return (flock(held->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
           fstatat(held->folder, name, &now, AT_SYMLINK_NOFOLLOW) == 0 &&
           now.st_ino == held->info.st_ino;
}

bool store_hold(const Subject *subject, Held *held)
{
    const char *name = path_name(subject->found.real);
    if (!subject_is_file(subject, subject->found.type))
        return false;
    held->folder = open_parent_without_links(subject->found.real);
    if (held->folder < 0)
        return subject_fail_errno(subject);
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        /* Opening it for writing honours a read-only mode, which a rename would go around. */
        held->fd = subject_open(subject, held->folder, name, O_RDWR, &held->info);
        if (held->fd < 0 || lock_if_current(held, name))
            return held->fd >= 0;
        fd_close(&held->fd);
        poll(NULL, 0, LOCK_PAUSE_MS);
    }
    return subject_fail(subject, "another process keeps it locked");
}

void store_release(Held *held)
{
    fd_close(&held->fd);
    fd_close(&held->folder);
}

/* Space is claimed first, so that a full disk leaves the old contents. */
static bool overwrite(int fd, const Buffer *contents)
{
    off_t size = (off_t)contents->length;
    return (!size || fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) == 0 || errno == EOPNOTSUPP) &&
           lseek(fd, 0, SEEK_SET) == 0 && write_all(fd, contents->data, contents->length) &&
           ftruncate(fd, size) == 0 && fsync(fd) == 0;
}

bool store_over(Tool *tool, const Subject *subject, const Held *held, const Buffer *contents)
{
    const char *real = subject->found.real;
    ignore_interruptions();
    if (access_ops(tool, path_parent(real)) & OP_EDIT) {
        if (store_by_draft(held->folder, path_name(real), held, contents))
            return true;
        /* A read-only folder, another user's file and a mount point can still be written. */
        if (errno != EACCES && errno != EPERM && errno != EBUSY && errno != EROFS)
            return subject_fail_errno(subject);
        PUSH(tool->notes,
             text_format("written in place, because replacing it failed: %s", strerror(errno)));
    } else {
        PUSH(tool->notes, "written in place, because its folder is not granted");
    }
    return overwrite(held->fd, contents) || subject_fail_errno(subject);
}
