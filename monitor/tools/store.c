#include "monitor/tools/store.h"

#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/vfs.h>

#include "base/fd.h"
#include "base/replace.h"
#include "base/warning.h"

enum { LOCK_ATTEMPTS = 1000, LOCK_PAUSE_MS = 5 };

/* From here on an interruption would leave a draft or half a file, and cordon is about to exit. */
static void ignore_interruptions(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
}

bool store_new(const Subject *subject, const Buffer *contents)
{
    const char *real = subject->found.real;
    ignore_interruptions();
    AUTO_FD folder = open_or_make_folder(path_parent(real), 0777);
    return (folder >= 0 && file_create(folder, path_name(real), contents)) ||
           subject_fail_errno(subject);
}

/* The tool that had the lock may have replaced the file. */
static bool lock_if_current(Held *held, const char *name)
{
    Stamp named;
    if ((flock(held->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) ||
        !stamp_at(held->fd, "", &held->stamp) || !stamp_at(held->folder, name, &named))
        return false;
    stamp_await(held->stamp.ctime_ns + 1); /* so that any later write shows */
    return stamp_same_object(&held->stamp, &named);
}

/* An overlay gives a file another inode when it first copies it, which would look like an edit. */
static void copy_up(int folder, const char *name)
{
    struct statfs info;
    if (fstatfs(folder, &info) < 0 || info.f_type != OVERLAYFS_SUPER_MAGIC)
        return;
    int fd = openat(folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    fd_close(&fd);
}

bool store_hold(const Subject *subject, Held *held)
{
    const char *name = path_name(subject->found.real);
    if (!subject_is_file(subject, subject->found.type))
        return false;
    held->folder = open_parent_without_links(subject->found.real);
    /* A rename would go around a read-only mode. */
    if (held->folder < 0 || faccessat(held->folder, name, W_OK, 0) < 0)
        return subject_fail_errno(subject);
    copy_up(held->folder, name);
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        struct stat info;
        held->fd = subject_open(subject, held->folder, name, O_RDONLY, &info);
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
static bool overwrite(const Held *held, const char *name, const Buffer *contents)
{
    AUTO_FD fd = openat(held->folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    off_t size = (off_t)contents->length;
    Stamp now;
    if (fd < 0 || !stamp_at(fd, "", &now))
        return false;
    errno = EAGAIN;
    return stamp_untouched(&held->stamp, &now) &&
           (!size || fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) == 0 || errno == EOPNOTSUPP) &&
           write_all(fd, contents->data, contents->length) && ftruncate(fd, size) == 0 &&
           fsync(fd) == 0;
}

static bool fail_to_store(const Subject *subject)
{
    return errno == EAGAIN
               ? subject_fail(subject,
                              "another program is writing to it; try again once that is done")
               : subject_fail_errno(subject);
}

bool store_over(Tool *tool, const Subject *subject, const Held *held, const Buffer *contents)
{
    const char *name = path_name(subject->found.real);
    bool may_replace = access_ops(tool, path_parent(subject->found.real)) & OP_EDIT;
    ignore_interruptions();
    if (may_replace && file_replace(held->folder, name, held->fd, &held->stamp, contents)) {
        if (stamp_at(held->folder, name, &tool->left) && tool->left.size == (off_t)contents->length)
            tool->saved = subject->found.real;
        tool->found = held->stamp;
        if (held->stamp.links > 1)
            warning("%s had other hard links, which do not get its new contents", subject->written);
        return true;
    }
    /* A read-only folder, another user's file and a mount point can still be written. */
    if (may_replace && errno != EACCES && errno != EPERM && errno != EBUSY && errno != EROFS)
        return fail_to_store(subject);
    PUSH(tool->notes, may_replace ? text_format("written in place, because replacing it failed: %s",
                                                strerror(errno))
                                  : "written in place, because its folder is not granted");
    return overwrite(held, name, contents) || fail_to_store(subject);
}
