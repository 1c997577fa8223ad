#include "base/mode_calls.h"

#include <ctype.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "base/listener.h"
#include "base/path.h"

enum { NONE = -1, CALL_FCHMODAT2 = 452, PROC_PREFIX_MAX = 64, MOST_TRIES = 16 };
enum { REFUSE = SECCOMP_RET_ERRNO | EPERM };

/* Which argument is which. */
static const struct ChmodCall {
    int number, folder, path, mode, flags;
} chmod_calls[] = {
    {SYS_fchmod, 0, NONE, 1, NONE},
    {SYS_fchmodat, 0, 1, 2, NONE},
    {CALL_FCHMODAT2, 0, 1, 2, 3},
#ifdef SYS_chmod
    {SYS_chmod, NONE, 0, 1, NONE},
#endif
};

/* The group follows the owner. */
static const struct {
    int number, owner;
} chown_calls[] = {
    {SYS_fchown, 1},
    {SYS_fchownat, 2},
#ifdef SYS_chown
    {SYS_chown, 1},
    {SYS_lchown, 1},
#endif
};

typedef VEC(struct sock_filter) Code;

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)(field))
#define LOAD_ARGUMENT(index) LOAD(offsetof(struct seccomp_data, args) + 8 * (size_t)(index))
#define JUMP(test, value, if_so, if_not) \
    BPF_JUMP(BPF_JMP | (test) | BPF_K, (uint32_t)(value), if_so, if_not)
#define KEEP(bits) BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

/* `body` returns on every path, so the call's number stays loaded for the next. */
static void add_case(Code *code, int number, const struct sock_filter *body, unsigned char length)
{
    PUSH(*code, (struct sock_filter)JUMP(BPF_JEQ, number, 0, length));
    for (size_t i = 0; i < length; i++)
        PUSH(*code, body[i]);
}

/* The ids are known only now, and libseccomp would take longer than the launch. The allow-list
 * refuses every call of another architecture, whatever this filter says of it. */
Filter mode_calls_filter(const Owner *owner, bool reports)
{
    Code code = {0};
    PUSH(code, (struct sock_filter)LOAD(offsetof(struct seccomp_data, nr)));
    for (size_t i = 0; i < COUNT(chmod_calls); i++) {
        const struct sock_filter body[] = {
            LOAD_ARGUMENT(chmod_calls[i].mode), KEEP(S_ISGID), JUMP(BPF_JEQ, 0, 1, 0),
            RETURN(reports ? SECCOMP_RET_USER_NOTIF : REFUSE), RETURN(SECCOMP_RET_ALLOW)};
        add_case(&code, chmod_calls[i].number, body, COUNT(body));
    }
    for (size_t i = 0; owner && i < COUNT(chown_calls); i++) {
        const struct sock_filter body[] = {LOAD_ARGUMENT(chown_calls[i].owner),
                                           JUMP(BPF_JEQ, UINT32_MAX, 1, 0),
                                           JUMP(BPF_JEQ, owner->uid, 0, 3),
                                           LOAD_ARGUMENT(chown_calls[i].owner + 1),
                                           JUMP(BPF_JEQ, UINT32_MAX, 2, 0),
                                           JUMP(BPF_JEQ, owner->gid, 1, 0),
                                           RETURN(REFUSE),
                                           RETURN(SECCOMP_RET_ALLOW)};
        add_case(&code, chown_calls[i].number, body, COUNT(body));
    }
    /* Were this filter's listener ever closed, a new one could let the calls through. Without a
     * listener a reported call fails, so none can be had. libseccomp asks without a filter, only
     * to see what the kernel knows, and gets the kernel's answer. */
    const struct sock_filter listening[] = {LOAD_ARGUMENT(1),
                                            KEEP(SECCOMP_FILTER_FLAG_NEW_LISTENER),
                                            JUMP(BPF_JEQ, 0, 4, 0),
                                            LOAD_ARGUMENT(2),
                                            JUMP(BPF_JEQ, 0, 0, 1),
                                            RETURN(SECCOMP_RET_ERRNO | EFAULT),
                                            RETURN(SECCOMP_RET_USER_NOTIF),
                                            RETURN(SECCOMP_RET_ALLOW)};
    if (reports)
        add_case(&code, SYS_seccomp, listening, COUNT(listening));
    PUSH(code, (struct sock_filter)RETURN(SECCOMP_RET_ALLOW));
    return (Filter){code.at, (unsigned short)code.count};
}

static const struct ChmodCall *chmod_call(int number)
{
    for (size_t i = 0; i < COUNT(chmod_calls); i++)
        if (chmod_calls[i].number == number)
            return &chmod_calls[i];
    return NULL;
}

bool mode_call_is_chmod(int number)
{
    return chmod_call(number);
}

static bool read_path(pid_t caller, uint64_t address, char path[PATH_MAX])
{
    char name[PROC_PREFIX_MAX];
    snprintf(name, sizeof name, "/proc/%d/mem", caller);
    AUTO_FD memory = open(name, O_RDONLY | O_CLOEXEC);
    ssize_t length = memory < 0 ? -1 : pread(memory, path, PATH_MAX, (off_t)address);
    errno = memory < 0 ? EPERM : length == PATH_MAX ? ENAMETOOLONG : EFAULT;
    return length > 0 && memchr(path, '\0', (size_t)length);
}

/* Opens /proc/CALLER/NAME, or the descriptor `folder` if there is no name. */
static int open_callers(pid_t caller, const char *name, int folder)
{
    char path[PROC_PREFIX_MAX];
    if (name)
        snprintf(path, sizeof path, "/proc/%d/%s", caller, name);
    else
        snprintf(path, sizeof path, "/proc/%d/fd/%d", caller, folder);
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        errno = errno == ENOENT ? EBADF : EPERM;
    return fd;
}

static int open_held(int folder, const char *path, int flags, uint64_t bounds)
{
    struct open_how how = {.flags = (unsigned)flags, .resolve = bounds | RESOLVE_NO_MAGICLINKS};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

static bool name_of(int fd, char name[PATH_MAX])
{
    char link[PROC_PREFIX_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, name, PATH_MAX - 1);
    name[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

/* No lookup leaves the caller's root, so only the caller's mounts are met, read-only ones too. */
static int open_in_root(pid_t caller, int base, const char *path, int flags)
{
    int near = open_held(base, path, flags, RESOLVE_BENEATH);
    if (near >= 0 || (errno != EXDEV && errno != EAGAIN))
        return near;
    char top[PATH_MAX], start[PATH_MAX], whole[2 * PATH_MAX];
    AUTO_FD root = open_callers(caller, "root", 0);
    if (root < 0 || !name_of(root, top) || !name_of(base, start))
        return -1;
    snprintf(whole, sizeof whole, "%s/%s", *path == '/' ? "" : path_relative(start, top), path);
    int found = -1;
    /* The kernel gives up on ".." when anything is renamed or mounted meanwhile. */
    errno = EAGAIN;
    for (int tries = 0; found < 0 && errno == EAGAIN && tries < MOST_TRIES; tries++)
        found = open_held(root, whole, flags, RESOLVE_IN_ROOT);
    return found;
}

/* Opens what `path` in `folder` means to the caller. */
static int open_as(pid_t caller, int folder, const char *path, int flags, bool shares_root)
{
    static const char *const own_descriptors[] = {"/proc/self/fd/", "/proc/thread-self/fd/",
                                                  "/dev/fd/"};
    for (size_t i = 0; i < COUNT(own_descriptors); i++) {
        size_t length = strlen(own_descriptors[i]);
        if (text_starts(path, own_descriptors[i]) && isdigit((unsigned char)path[length])) {
            char *rest;
            folder = (int)strtol(path + length, &rest, 10);
            path = rest + strspn(rest, "/");
        }
    }
    AUTO_FD base = open_callers(caller, folder == AT_FDCWD || *path == '/' ? "cwd" : NULL, folder);
    if (base < 0 || !*path)
        return fd_take(&base);
    return shares_root ? openat(base, path, flags) : open_in_root(caller, base, path, flags);
}

/* The call never continues, so nothing that changes meanwhile matters. */
int mode_call_make(int listener, const struct seccomp_notif *request, bool shares_root)
{
    const struct ChmodCall *call = chmod_call(request->data.nr);
    const __u64 *arguments = request->data.args;
    pid_t caller = (pid_t)request->pid;
    if (!call)
        return EPERM;
    int flags = call->flags == NONE ? 0 : (int)arguments[call->flags];
    char path[PATH_MAX] = "";
    struct stat info;
    if (call->path != NONE && !read_path(caller, arguments[call->path], path))
        return errno;
    if (call->path != NONE && !*path && !(flags & AT_EMPTY_PATH))
        return ENOENT;
    AUTO_FD target =
        open_as(caller, call->folder == NONE ? AT_FDCWD : (int)arguments[call->folder], path,
                O_PATH | O_CLOEXEC | (flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0), shares_root);
    if (target < 0 || fstat(target, &info) < 0 || !listener_is_waiting(listener, request->id))
        return errno;
    /* Root's monitor could change anyone's, which the command cannot. */
    if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid())
        return EPERM;
    snprintf(path, sizeof path, "/proc/self/fd/%d", target);
    return chmod(path, (mode_t)arguments[call->mode] & ALLPERMS) < 0 ? errno : 0;
}
