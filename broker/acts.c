#include "broker/acts.h"

#include <stdio.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "broker/fifos.h"
#include "broker/held.h"
#include "broker/inherited.h"
#include "broker/terminals.h"

static int outcome(long result)
{
    return result < 0 ? -errno : 0;
}

/* These four report through errno. */
static bool may(Operation op, const Found *found)
{
    return !(errno = held_refusal(op, found->path, S_ISDIR(found->info.st_mode)));
}

static bool exists(const Found *found)
{
    return found->file >= 0 || (errno = ENOENT, false);
}

/* /proc could not name a longer one, so it could never be judged or removed. */
static bool may_make(const Act *act, const Found *found, mode_t type)
{
    errno = found->file >= 0                  ? EEXIST
            : strlen(found->path) >= PATH_MAX ? ENAMETOOLONG
                                              : held_refusal_to_make(found->path, type);
    return !errno && call_adopt_umask(act->call);
}

/* Elsewhere the command could change a folder between the broker's search of it and the move. */
static bool share_root(const Found *from, const Found *to)
{
    return held_root(from->path) == held_root(to->path) || (errno = EXDEV, false);
}

static int hand_over(const Act *act, int opened)
{
    AUTO_FD fd = opened;
    return fd < 0 ? -errno : call_answer_with_descriptor(act->call, fd, act->flags & O_CLOEXEC);
}

/* Opened without waiting, as a serial line would make it. */
static int open_device(const Act *act, int flags)
{
    const char *link = terminals_link(act->call, act->at, held_has_rule(OP_EDIT, act->at->path));
    AUTO_FD fd = link ? open(link, flags | O_NONBLOCK) : -1;
    return fd >= 0 && fcntl(fd, F_SETFL, flags) == 0 && terminals_note(act->at, fd) ? fd_take(&fd)
                                                                                    : -1;
}

static bool may_open(const Found *found, int flags)
{
    int access = flags & O_ACCMODE;
    bool writes = access != O_RDONLY || flags & O_TRUNC;
    Operation op = writes ? OP_EDIT : S_ISDIR(found->info.st_mode) ? OP_LIST : OP_READ;
    bool is_nameless =
        *found->path != '/' || (!found->info.st_nlink && text_starts(found->path, "/memfd:"));
    if (is_nameless || terminals_include(found) ||
        inherited_allows(&found->info, op | (access == O_WRONLY ? 0U : OP_READ)))
        return may(op, found);
    return !(errno = held_refusal_by_rule(op, found->path, S_ISDIR(found->info.st_mode)));
}

/* One with a lease on it must not hold the broker up. */
static int open_file(const Act *act, int flags, mode_t mode)
{
    AUTO_FD fd = found_open(act->at, flags | O_NONBLOCK, mode);
    if (fd < 0 && errno == EWOULDBLOCK && !(flags & O_NONBLOCK))
        return fifos_open(act->call, act->at, flags & ~O_CREAT);
    return fd < 0 || fcntl(fd, F_SETFL, flags) < 0 ? -errno : hand_over(act, fd_take(&fd));
}

int act_open(const Act *act, mode_t mode)
{
    const Found *found = act->at;
    int flags = (act->flags & ~O_NOFOLLOW) | O_NOCTTY, access = flags & O_ACCMODE;
    bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    if (found->file < 0 || (flags & O_CREAT && flags & O_EXCL))
        return (flags & O_CREAT || exists(found)) && may_make(act, found, S_IFREG)
                   ? hand_over(act, openat(found->folder, found->name, flags | O_EXCL, mode))
                   : -errno;
    if (S_ISLNK(found->info.st_mode))
        return flags & O_DIRECTORY ? -ENOTDIR : -ELOOP;
    if (!may_open(found, flags) || (is_unnamed && !call_adopt_umask(act->call)))
        return -errno;
    if (S_ISFIFO(found->info.st_mode) && *found->path == '/' && !(flags & O_NONBLOCK) &&
        access <= O_WRONLY)
        return fifos_open(act->call, found, flags & ~O_CREAT);
    return S_ISCHR(found->info.st_mode) ? hand_over(act, open_device(act, flags & ~O_CREAT))
                                        : open_file(act, flags, mode);
}

int act_truncate(const Act *act)
{
    return exists(act->at) && may(OP_EDIT, act->at)
               ? outcome(truncate(found_link(act->at), (off_t)act->values[0]))
               : -errno;
}

int act_mkdir(const Act *act)
{
    return may_make(act, act->at, S_IFDIR)
               ? outcome(mkdirat(act->at->folder, act->at->name, (mode_t)act->values[0]))
               : -errno;
}

/* Landlock refuses every device. */
int act_mknod(const Act *act)
{
    return may_make(act, act->at, S_IFREG)
               ? outcome(mknodat(act->at->folder, act->at->name, (mode_t)act->values[0], 0))
               : -errno;
}

int act_symlink(const Act *act)
{
    char target[PATH_MAX];
    return call_read_text(act->call, act->call->arguments[0], target, sizeof target) &&
                   may_make(act, act->at, S_IFLNK)
               ? outcome(symlinkat(target, act->at->folder, act->at->name))
               : -errno;
}

int act_remove(const Act *act)
{
    return exists(act->at) && may(OP_DELETE, act->at)
               ? outcome(unlinkat(act->at->folder, act->at->name, act->flags))
               : -errno;
}

static bool may_move(const Found *from, const Found *to)
{
    return exists(from) &&
           !(errno = held_refusal_to_move(from->path, to->path, from->info.st_mode));
}

int act_rename(const Act *act)
{
    const Found *from = &act->at[0], *to = &act->at[1];
    if (act->flags & ~(RENAME_NOREPLACE | RENAME_EXCHANGE))
        return -EINVAL;
    if (from->file >= 0 && to->file >= 0 && act->flags == RENAME_NOREPLACE)
        return -EEXIST;
    return share_root(from, to) && (to->file < 0 || may(OP_DELETE, to)) && may_move(from, to) &&
                   (!(act->flags & RENAME_EXCHANGE) || may_move(to, from))
               ? outcome(syscall(SYS_renameat2, from->folder, from->name, to->folder, to->name,
                                 act->flags))
               : -errno;
}

int act_link(const Act *act)
{
    const Found *from = &act->at[0], *to = &act->at[1];
    if (act->flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    if (!exists(from) || !may_make(act, to, from->info.st_mode) || !share_root(from, to))
        return -errno;
    return may(OP_EDIT, from) ? outcome(linkat(AT_FDCWD, found_link(from), to->folder, to->name,
                                               AT_SYMLINK_FOLLOW))
                              : -EXDEV;
}
