#include "monitor/trace/calls.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include "base/fd.h"
#include "base/path.h"
#include "base/processes.h"
#include "base/syscall_names.h"
#include "base/text.h"

enum { NO = -1 };

#ifndef SYS_symlink
#define SYS_symlink NO
#endif

/* Which arguments name a path, and what is done to it. */
typedef struct {
    int number;
    Intent intent; /* INTENT_NONE for the open calls, whose flags say */
    bool follows_link;
    int folder, path, flags;
} Shape;

/* clang-format off */
static const Shape shapes[] = {
    {SYS_openat,     INTENT_NONE,          true,  0,  1, 2},
    {SYS_openat2,    INTENT_NONE,          true,  0,  1, 2},
    {SYS_newfstatat, INTENT_LOOK,          true,  0,  1, 3},
    {SYS_statx,      INTENT_LOOK,          true,  0,  1, 2},
    {SYS_faccessat,  INTENT_LOOK,          true,  0,  1, NO},
    {SYS_faccessat2, INTENT_LOOK,          true,  0,  1, 3},
    {SYS_readlinkat, INTENT_LOOK,          false, 0,  1, NO},
    {SYS_chdir,      INTENT_LOOK,          true,  NO, 0, NO},
    {SYS_statfs,     INTENT_LOOK,          true,  NO, 0, NO},
    {SYS_execve,     INTENT_EXECUTE,       true,  NO, 0, NO},
    {SYS_execveat,   INTENT_EXECUTE,       true,  0,  1, 4},
    {SYS_mkdirat,    INTENT_CREATE_FOLDER, false, 0,  1, NO},
    {SYS_mknodat,    INTENT_CREATE,        false, 0,  1, NO},
    {SYS_symlinkat,  INTENT_CREATE,        false, 1,  2, NO},
    {SYS_linkat,     INTENT_DELETE,        false, 0,  1, NO},
    {SYS_linkat,     INTENT_CREATE,        false, 2,  3, NO},
    {SYS_unlinkat,   INTENT_DELETE,        false, 0,  1, NO},
    {SYS_renameat,   INTENT_DELETE,        false, 0,  1, NO},
    {SYS_renameat,   INTENT_REPLACE,       false, 2,  3, NO},
    {SYS_renameat2,  INTENT_DELETE,        false, 0,  1, NO},
    {SYS_renameat2,  INTENT_REPLACE,       false, 2,  3, NO},
    {SYS_truncate,   INTENT_EDIT,          true,  NO, 0, NO},
    {SYS_fchmodat,   INTENT_EDIT,          true,  0,  1, NO},
    {SYSCALL_FCHMODAT2, INTENT_EDIT,       true,  0,  1, 3},
    {SYS_fchownat,   INTENT_EDIT,          true,  0,  1, 4},
    {SYS_utimensat,  INTENT_EDIT,          true,  0,  1, 3},
    {SYS_setxattr,   INTENT_EDIT,          true,  NO, 0, NO},
    {SYS_lsetxattr,  INTENT_EDIT,          false, NO, 0, NO},
    {SYS_removexattr, INTENT_EDIT,         true,  NO, 0, NO},
    {SYS_lremovexattr, INTENT_EDIT,        false, NO, 0, NO},
#ifdef SYS_open
    {SYS_open,       INTENT_NONE,          true,  NO, 0, 1},
    {SYS_creat,      INTENT_WRITE,         true,  NO, 0, NO},
    {SYS_stat,       INTENT_LOOK,          true,  NO, 0, NO},
    {SYS_lstat,      INTENT_LOOK,          false, NO, 0, NO},
    {SYS_access,     INTENT_LOOK,          true,  NO, 0, NO},
    {SYS_readlink,   INTENT_LOOK,          false, NO, 0, NO},
    {SYS_mkdir,      INTENT_CREATE_FOLDER, false, NO, 0, NO},
    {SYS_mknod,      INTENT_CREATE,        false, NO, 0, NO},
    {SYS_symlink,    INTENT_CREATE,        false, NO, 1, NO},
    {SYS_link,       INTENT_DELETE,        false, NO, 0, NO},
    {SYS_link,       INTENT_CREATE,        false, NO, 1, NO},
    {SYS_unlink,     INTENT_DELETE,        false, NO, 0, NO},
    {SYS_rmdir,      INTENT_DELETE,        false, NO, 0, NO},
    {SYS_rename,     INTENT_DELETE,        false, NO, 0, NO},
    {SYS_rename,     INTENT_REPLACE,       false, NO, 1, NO},
    {SYS_chmod,      INTENT_EDIT,          true,  NO, 0, NO},
    {SYS_chown,      INTENT_EDIT,          true,  NO, 0, NO},
    {SYS_lchown,     INTENT_EDIT,          false, NO, 0, NO},
    {SYS_utime,      INTENT_EDIT,          true,  NO, 0, NO},
    {SYS_utimes,     INTENT_EDIT,          true,  NO, 0, NO},
    {SYS_futimesat,  INTENT_EDIT,          true,  0,  1, NO},
#endif
};
/* clang-format on */

static bool was_shut_out;

/* Reads up to `size` bytes, stopping where the mapping does. */
static size_t peek(pid_t pid, uint64_t address, void *out, size_t size)
{
    struct iovec local = {out, size};
    struct iovec remote = {(void *)(uintptr_t)address, size}; // NOLINT(performance-no-int-to-ptr)
    ssize_t length = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    was_shut_out |= length < 0 && errno != EFAULT && errno != ESRCH;
    return length < 0 ? 0 : (size_t)length;
}

/* Most paths are short, and a short read is quicker. */
static bool peek_path(pid_t pid, uint64_t address, char name[PATH_MAX])
{
    return memchr(name, '\0', peek(pid, address, name, 256)) ||
           memchr(name, '\0', peek(pid, address, name, PATH_MAX));
}

/* Calls come in runs from one process, so its folder in /proc is kept open. */
static ssize_t read_folder_link(pid_t pid, int folder, char path[PATH_MAX])
{
    static pid_t kept_pid;
    static int kept = -1;
    char link[32], process[32];
    snprintf(link, sizeof link, folder == AT_FDCWD ? "cwd" : "fd/%d", folder);
    ssize_t length = pid == kept_pid ? readlinkat(kept, link, path, PATH_MAX - 1) : -1;
    if (length >= 0)
        return length;
    snprintf(process, sizeof process, "/proc/%d", pid);
    fd_close(&kept);
    kept = open(process, O_PATH | O_CLOEXEC);
    kept_pid = pid;
    return readlinkat(kept, link, path, PATH_MAX - 1);
}

static bool make_absolute(pid_t pid, int folder, const char *name, char path[PATH_MAX])
{
    ssize_t length = 0;
    if (*name != '/') {
        length = read_folder_link(pid, folder, path);
        if (length <= 0 || *path != '/')
            return false;
        path[length++] = '/';
    }
    return *name && memccpy(path + length, name, '\0', PATH_MAX - (size_t)length);
}

static void read_open_flags(uint64_t flags, Access *access)
{
    bool reads = (flags & O_ACCMODE) != O_WRONLY;
    bool writes = (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC;
    bool is_new = flags & O_CREAT && flags & O_EXCL;
    access->open_flags = (int)flags;
    access->follows_link = !(flags & O_NOFOLLOW) && !is_new;
    if (flags & O_PATH)
        access->intent = INTENT_LOOK;
    else if (is_new || (flags & O_TMPFILE) == O_TMPFILE)
        access->intent = INTENT_CREATE;
    else if (flags & O_CREAT)
        access->intent = reads ? INTENT_READ_WRITE : INTENT_WRITE;
    else
        access->intent = !writes ? INTENT_READ : reads ? INTENT_READ_EDIT : INTENT_EDIT;
}

static void decode_path(const struct seccomp_notif *notice, const Shape *shape, Access *access)
{
    const __u64 *arguments = notice->data.args;
    pid_t pid = (pid_t)notice->pid;
    uint64_t flags = shape->flags == NO ? 0 : arguments[shape->flags];
    char name[PATH_MAX + sizeof "/(unnamed)"];
    if (!peek_path(pid, arguments[shape->path], name) ||
        (shape->number == SYS_openat2 && !peek(pid, flags, &flags, sizeof flags)))
        return;
    if (shape->intent == INTENT_NONE && (flags & O_TMPFILE) == O_TMPFILE)
        memcpy(name + strlen(name), "/(unnamed)", sizeof "/(unnamed)");
    if (!make_absolute(pid, shape->folder == NO ? AT_FDCWD : (int)arguments[shape->folder], name,
                       access->path))
        return;
    access->pid = pid;
    access->intent = shape->intent;
    access->follows_link = shape->follows_link && !(flags & AT_SYMLINK_NOFOLLOW);
    access->open_flags = 0;
    access->mode = DEFFILEMODE;
    if (shape->intent == INTENT_NONE || shape->intent == INTENT_WRITE) /* the second is creat */
        read_open_flags(shape->intent ? O_WRONLY | O_CREAT | O_TRUNC : flags, access);
    if (shape->intent == INTENT_CREATE_FOLDER ||
        (access->open_flags & O_CREAT && shape->number != SYS_openat2))
        access->mode = (mode_t)arguments[MAX(shape->path, shape->flags) + 1];
    /* find opens the current folder only to be able to come back to it. */
    if (access->intent == INTENT_READ && !(flags & O_DIRECTORY) && text_equal(name, ".") &&
        call_is_from(notice, "find"))
        access->intent = INTENT_LOOK;
    /* And mkdir -p opens each folder on its way only to enter it. */
    if (access->intent == INTENT_READ && flags & O_DIRECTORY && flags & O_NOCTTY &&
        call_is_from(notice, "mkdir"))
        access->intent = INTENT_LOOK;
}

/* "TCP", "UDPv6", "UNIX-STREAM" and so on. */
static bool protocol_is(const struct seccomp_notif *notice, const char *prefix)
{
    char link[64], name[32] = "";
    snprintf(link, sizeof link, "/proc/%u/fd/%d", notice->pid, (int)notice->data.args[0]);
    return getxattr(link, "system.sockprotoname", name, sizeof name - 1) > 0 &&
           text_starts(name, prefix);
}

static void decode_address(const struct seccomp_notif *notice, Call *call)
{
    const __u64 *arguments = notice->data.args;
    struct sockaddr_storage *address = &call->dial.address;
    bool binds = notice->data.nr == SYS_bind;
    peek((pid_t)notice->pid, arguments[1], address,
         MIN((socklen_t)arguments[2], sizeof *address - 1));
    const char *name = (const char *)address + offsetof(struct sockaddr_un, sun_path);
    Access *access = call->accesses;
    if (address->ss_family == AF_UNIX &&
        make_absolute((pid_t)notice->pid, AT_FDCWD, name, access->path)) {
        access->intent = binds ? INTENT_CREATE : INTENT_CONNECT;
        access->follows_link = !binds;
    }
    if ((address->ss_family == AF_INET || address->ss_family == AF_INET6) &&
        protocol_is(notice, "TCP"))
        call->dial.kind = binds ? DIAL_BIND : DIAL_STREAM;
}

/* Of several messages or pieces, the first is enough to tell a DNS query. */
static void decode_datagram(const struct seccomp_notif *notice, Call *call)
{
    pid_t pid = (pid_t)notice->pid;
    uint64_t start = notice->data.args[1], length = notice->data.args[2];
    struct msghdr message = {0};
    struct iovec piece = {0};
    if (!protocol_is(notice, "UDP"))
        return;
    if (notice->data.nr == SYS_sendmsg || notice->data.nr == SYS_sendmmsg) {
        peek(pid, start, &message, sizeof message);
        start = (uintptr_t)message.msg_iov;
    }
    if (notice->data.nr != SYS_sendto && notice->data.nr != SYS_write) {
        peek(pid, start, &piece, sizeof piece);
        start = (uintptr_t)piece.iov_base;
        length = piece.iov_len;
    }
    call->dial.kind = DIAL_DATAGRAM;
    call->dial.length =
        peek(pid, start, call->dial.datagram, MIN(length, sizeof call->dial.datagram));
}

bool call_decode(const struct seccomp_notif *notice, Call *call)
{
    int number = notice->data.nr;
    size_t count = 0;
    was_shut_out = false;
    call->makes_link = number == SYS_symlinkat || number == SYS_symlink;
    call->accesses[0].intent = call->accesses[1].intent = INTENT_NONE;
    call->dial.kind = DIAL_NONE;
    call->dial.address = (struct sockaddr_storage){0};
    if (number == SYS_connect || number == SYS_bind)
        decode_address(notice, call);
    else if (number == SYS_sendto || number == SYS_sendmsg || number == SYS_sendmmsg ||
             number == SYS_write || number == SYS_writev)
        decode_datagram(notice, call);
    for (size_t i = 0; i < COUNT(shapes); i++)
        if (shapes[i].number == number)
            decode_path(notice, &shapes[i], &call->accesses[count++]);
    return !was_shut_out;
}

bool call_is_from(const struct seccomp_notif *notice, const char *program)
{
    char path[PATH_MAX];
    return text_equal(process_program((pid_t)notice->pid, path), program);
}

bool call_mkdir_goal(const Access *access, Access *goal)
{
    AUTO_FD file = open(text_format("/proc/%d/cmdline", access->pid), O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER words = {0};
    const char *stuck = path_normalise(access->path);
    if (file < 0 || !read_up_to(file, (size_t)4 * PATH_MAX, &words) || !words.length ||
        !text_equal(path_name(words.data), "mkdir"))
        return false;
    for (char *word = words.data; word < words.data + words.length; word += strlen(word) + 1) {
        const char *path = *word == '/' ? path_normalise(word) : "/";
        struct stat info;
        if (!path_within(path, stuck))
            continue;
        /* GNU's has cut its argument in two at that folder. */
        const char *rest = word + strlen(word) + 1;
        if (text_equal(path, stuck) && rest < words.data + words.length && *rest != '/')
            path = path_normalise(path_join(path, rest));
        while (path_within(path, stuck) && !text_equal(path, stuck) &&
               stat(path_parent(path), &info) < 0)
            path = path_parent(path);
        *goal = (Access){INTENT_CREATE_FOLDER};
        return memccpy(goal->path, path, '\0', sizeof goal->path);
    }
    return false;
}
