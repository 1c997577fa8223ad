#include "sandbox/attributes.h"

#include <limits.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/confine.h"
#include "base/fd.h"
#include "sandbox/seccomp.h"

enum { NONE = -1, CALL_FCHMODAT2 = 452, PROC_PREFIX_MAX = 64 };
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
static Filter compile(const SandboxSpec *spec, uint32_t on_setgid)
{
    Code code = {0};
    PUSH(code, (struct sock_filter)LOAD(offsetof(struct seccomp_data, nr)));
    for (size_t i = 0; i < COUNT(chmod_calls); i++) {
        const struct sock_filter body[] = {LOAD_ARGUMENT(chmod_calls[i].mode),
                                           JUMP(BPF_JSET, S_ISGID, 0, 1), RETURN(on_setgid),
                                           RETURN(SECCOMP_RET_ALLOW)};
        add_case(&code, chmod_calls[i].number, body, COUNT(body));
    }
    for (size_t i = 0; i < COUNT(chown_calls); i++) {
        const struct sock_filter body[] = {LOAD_ARGUMENT(chown_calls[i].owner),
                                           JUMP(BPF_JEQ, UINT32_MAX, 1, 0),
                                           JUMP(BPF_JEQ, spec->uid, 0, 3),
                                           LOAD_ARGUMENT(chown_calls[i].owner + 1),
                                           JUMP(BPF_JEQ, UINT32_MAX, 2, 0),
                                           JUMP(BPF_JEQ, spec->gid, 1, 0),
                                           RETURN(REFUSE),
                                           RETURN(SECCOMP_RET_ALLOW)};
        add_case(&code, chown_calls[i].number, body, COUNT(body));
    }
    /* Were this filter's listener ever closed, a new one could let the calls through. */
    const struct sock_filter listening[] = {
        LOAD_ARGUMENT(1), JUMP(BPF_JSET, SECCOMP_FILTER_FLAG_NEW_LISTENER, 0, 1),
        RETURN(SECCOMP_RET_ERRNO | EBUSY), RETURN(SECCOMP_RET_ALLOW)};
    if (on_setgid == SECCOMP_RET_USER_NOTIF)
        add_case(&code, SYS_seccomp, listening, COUNT(listening));
    PUSH(code, (struct sock_filter)RETURN(SECCOMP_RET_ALLOW));
    return (Filter){code.at, (unsigned short)code.count};
}

static bool is_wanted(const SandboxSpec *spec)
{
    return spec->setup == SETUP_NAMESPACES && !spec->filters[FILTER_NO_SETGID];
}

bool attributes_prepare(Confinement *state, AttributeServer *server)
{
    int ends[2];
    *server = (AttributeServer){-1};
    /* The kernel allows one listener, and tracing has the first claim. */
    if (!is_wanted(state->spec) || state->command->tracing != TRACE_NONE)
        return true;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno("cannot make a channel for the command");
    server->fd = ends[0];
    state->to_init = ends[1];
    return true;
}

bool attributes_filter(Confinement *state)
{
    if (!is_wanted(state->spec))
        return true;
    Filter asking = compile(state->spec, SECCOMP_RET_USER_NOTIF);
    AUTO_FD listener = state->to_init ? seccomp_listen_to(&asking) : -1;
    if (listener >= 0)
        return notice_send(state->to_init, &(Notice){NOTICE_TRACING}, listener) ||
               fail_errno("cannot reach init");
    Filter refusing = compile(state->spec, REFUSE);
    return confine_load_filter(&refusing, 0) == 0 || fail_errno("seccomp");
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

/* Opens what `path` in `folder` means to the caller, whose root is init's too. */
static int open_as(pid_t caller, int folder, const char *path, bool follows)
{
    static const char *const own_descriptors[] = {"/proc/self/fd/", "/proc/thread-self/fd/",
                                                  "/dev/fd/"};
    char start[PROC_PREFIX_MAX];
    if (folder == AT_FDCWD || *path == '/')
        snprintf(start, sizeof start, "/proc/%d/cwd", caller);
    else
        snprintf(start, sizeof start, "/proc/%d/fd/%d", caller, folder);
    for (size_t i = 0; i < COUNT(own_descriptors); i++) {
        if (text_starts(path, own_descriptors[i])) {
            snprintf(start, sizeof start, "/proc/%d/fd", caller);
            path += strlen(own_descriptors[i]);
        }
    }
    AUTO_FD base = open(start, O_PATH | O_CLOEXEC);
    if (base < 0)
        errno = errno == ENOENT ? EBADF : EPERM;
    if (base < 0 || !*path)
        return fd_take(&base);
    return openat(base, path, O_PATH | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW));
}

/* Returns an errno. The call never continues, so nothing that changes meanwhile matters. */
static int change_mode(int listener, const struct seccomp_notif *request,
                       const struct ChmodCall *call)
{
    const __u64 *arguments = request->data.args;
    pid_t caller = (pid_t)request->pid;
    int flags = call->flags == NONE ? 0 : (int)arguments[call->flags];
    char path[PATH_MAX] = "";
    struct stat info;
    if (call->path != NONE && !read_path(caller, arguments[call->path], path))
        return errno;
    if (call->path != NONE && !*path && !(flags & AT_EMPTY_PATH))
        return ENOENT;
    AUTO_FD target = open_as(caller, call->folder == NONE ? AT_FDCWD : (int)arguments[call->folder],
                             path, !(flags & AT_SYMLINK_NOFOLLOW));
    if (target < 0 || fstat(target, &info) < 0 ||
        ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id) < 0)
        return errno;
    if (!S_ISDIR(info.st_mode))
        return EPERM;
    snprintf(path, sizeof path, "/proc/self/fd/%d", target);
    return chmod(path, (mode_t)arguments[call->mode] & ALLPERMS) < 0 ? errno : 0;
}

static void answer(int listener)
{
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
        return; /* the caller was killed or interrupted */
    struct seccomp_notif_resp response = {.id = request.id, .error = -EPERM};
    for (size_t i = 0; i < COUNT(chmod_calls); i++)
        if (chmod_calls[i].number == request.data.nr)
            response.error = -change_mode(listener, &request, &chmod_calls[i]);
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void attributes_serve(AttributeServer *server, short events)
{
    if (server->is_listener && events & POLLIN) {
        answer(server->fd);
        return;
    }
    AUTO_MESSAGE(message);
    Notice notice;
    bool has_come = !server->is_listener && notice_receive(server->fd, &message, &notice);
    fd_close(&server->fd);
    *server = (AttributeServer){has_come ? fd_take(&message.fd) : -1, true};
}
