#include "broker/unix.h"

#include <inttypes.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/random.h>

#include "base/fd.h"
#include "base/kernel.h"
#include "broker/accepted.h"
#include "broker/held.h"
#include "broker/lookup.h"
#include "broker/private.h"

enum { PATH_START = offsetof(struct sockaddr_un, sun_path), TYPE_BITS = 0xf };

static bool is_fenced, uses_dummies, has_bound_any;
static Descriptors granted; /* the host's sockets, where Landlock cannot hold them */
static uint64_t run;

void unix_begin(const SandboxSpec *sandbox)
{
    is_fenced = sandbox->landlock_abi >= LANDLOCK_ABI_UNIX_PATHS;
    uses_dummies = !is_fenced && sandbox->has_host_network;
    EACH (step, sandbox->steps)
        if (!is_fenced && step->ops & OP_CONNECT)
            PUSH(granted, open_without_links(AT_FDCWD, step->target, O_PATH, 0));
}

static bool is_connected_kind(int type)
{
    return (type & TYPE_BITS) == SOCK_STREAM || (type & TYPE_BITS) == SOCK_SEQPACKET;
}

Socket *unix_make(int type, int protocol)
{
    if (!is_fenced && !is_connected_kind(type))
        return errno = EPERM, NULL;
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, protocol);
    return fd < 0 ? NULL : socket_add(KIND_UNIX, AF_UNIX, fd, -1);
}

int unix_hand_out(const Call *call, Socket *socket, bool closes_on_exec)
{
    int ends[2];
    if (!uses_dummies)
        return call_answer_with_descriptor(call, socket->copy, closes_on_exec);
    if (socketpair(AF_UNIX, SOCK_STREAM | (fcntl(socket->copy, F_GETFL) & O_NONBLOCK), 0, ends) < 0)
        return -errno;
    AUTO_FD dummy = ends[0];
    close(ends[1]);
    return socket_identify(socket, dummy) ? call_answer_with_descriptor(call, dummy, closes_on_exec)
                                          : -errno;
}

/* Gives the copy the O_NONBLOCK of the command's dummy. Returns the dummy's flags, or -1. */
static long adopt_flags(const Call *call, const Socket *socket)
{
    long flags =
        proc_number(call->thread, text_format("fdinfo/%d", (int)call->arguments[0]), "flags", 8);
    return flags < 0 || fcntl(socket->copy, F_SETFL, flags & O_NONBLOCK) < 0 ? -1 : flags;
}

/* Once the socket listens or is connected. */
static int let_go(const Call *call, Socket *socket)
{
    long flags = uses_dummies ? adopt_flags(call, socket) : 0;
    AUTO_FD real = fd_take(&socket->copy);
    struct seccomp_notif_addfd swap = {call->id, SECCOMP_ADDFD_FLAG_SETFD, (uint32_t)real,
                                       (uint32_t)call->arguments[0], (uint32_t)flags & O_CLOEXEC};
    return !uses_dummies ||
                   (flags >= 0 && ioctl(call->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &swap) >= 0 &&
                    socket_identify(socket, real))
               ? 0
               : -EBADF;
}

int unix_make_pair(const Call *call, Socket *)
{
    return is_fenced || is_connected_kind((int)call->arguments[1]) ? CALL_CONTINUES : -EPERM;
}

int unix_connect_other(const Call *, Socket *)
{
    return is_fenced || uses_dummies ? CALL_CONTINUES : -EACCES;
}

/* `path` is left empty for an abstract name. */
static bool read_name(const Call *call, UnixName *name, char path[PATH_MAX])
{
    *name = (UnixName){.length = (socklen_t)call->arguments[2]};
    errno = EINVAL;
    if (name->length < PATH_START || name->length > sizeof name->address ||
        !call_read(call, call->arguments[1], &name->address, name->length) ||
        name->address.sun_family != AF_UNIX)
        return false;
    int length =
        snprintf(path, PATH_MAX, "%.*s", (int)name->length - PATH_START, name->address.sun_path);
    if (length > 0 && (size_t)length < sizeof name->address.sun_path)
        name->length = (socklen_t)(PATH_START + length + 1);
    return true;
}

/* The name that the host sees. */
static bool hide_abstract(const UnixName *name, UnixName *real)
{
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    if (!run && getrandom(&run, sizeof run, 0) != sizeof run)
        return false;
    for (size_t i = 0; i < name->length - PATH_START; i++)
        hash = (hash ^ (unsigned char)name->address.sun_path[i]) * 0x100000001b3;
    *real = (UnixName){{AF_UNIX}, PATH_START + 1};
    real->length +=
        (socklen_t)snprintf(real->address.sun_path + 1, sizeof real->address.sun_path - 1,
                            "cordon-%" PRIx64 "-%" PRIx64, run, hash);
    return true;
}

/* `last` is NULL for the descriptor's own file. */
static bool name_through(int fd, const char *last, UnixName *real)
{
    *real = (UnixName){{AF_UNIX}, sizeof real->address};
    errno = ENAMETOOLONG;
    return (size_t)snprintf(real->address.sun_path, sizeof real->address.sun_path,
                            "/proc/self/fd/%d%s%s", fd, last ? "/" : "",
                            last ? last : "") < sizeof real->address.sun_path;
}

static bool join(typeof(connect) *act, int fd, const UnixName *real)
{
    return act(fd, (const struct sockaddr *)&real->address, real->length) == 0;
}

/* The file may have been exchanged for a server's of the host since it was made. Only one that does
 * not listen yet refuses both kinds of client. */
static bool listens_already(int file)
{
    static const int types[] = {SOCK_STREAM, SOCK_SEQPACKET};
    UnixName real;
    name_through(file, NULL, &real);
    for (size_t i = 0; i < COUNT(types); i++) {
        AUTO_FD probe = socket(AF_UNIX, types[i] | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (probe < 0 || join(connect, probe, &real) ||
            (errno != ECONNREFUSED && errno != EPROTOTYPE))
            return true;
    }
    return false;
}

static bool bind_to_path(const Call *call, Socket *socket, const Found *found)
{
    UnixName real;
    errno = found->file >= 0 ? EADDRINUSE : held_refusal(OP_CREATE, found->path, false);
    if (errno || !name_through(found->folder, found->name, &real) || !call_adopt_umask(call) ||
        !join(bind, socket->copy, &real))
        return false;
    socket->other =
        is_fenced ? -1 : openat(found->folder, found->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (socket->other >= 0 && listens_already(socket->other))
        fd_close(&socket->other);
    return true;
}

/* The copy of one that was closed before it listened still holds its name. */
static bool bind_to_abstract(Socket *socket, UnixName *name)
{
    static unsigned chosen;
    UnixName real;
    if (name->length == PATH_START) /* the kernel would choose five digits */
        name->length += 1 + (socklen_t)sprintf(name->address.sun_path + 1, "%05x", ++chosen);
    if (!hide_abstract(name, &real))
        return false;
    if (join(bind, socket->copy, &real))
        return true;
    socket_table_sweep();
    return join(bind, socket->copy, &real);
}

static bool is_datagram(const Socket *socket)
{
    int type = 0;
    getsockopt(socket->copy, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return type == SOCK_DGRAM;
}

/* A datagram is sent by a call that continues, so a socket is best named as the command spells it.
 */
static int leave_to_kernel(Socket *socket)
{
    fd_close(&socket->copy);
    return CALL_CONTINUES;
}

int unix_bind(const Call *call, Socket *socket)
{
    AUTO_FOUND(found);
    char path[PATH_MAX];
    UnixName name;
    if (socket->copy < 0 || socket->path.length)
        return socket->copy < 0 ? CALL_CONTINUES : -EINVAL;
    if (!read_name(call, &name, path) ||
        (*path && !lookup_as_caller(call, AT_FDCWD, path, END_ENTRY, &found)))
        return -errno;
    if (found.is_moved)
        private_note_use();
    else if (is_datagram(socket) && !(*path && held_root(found.path)))
        return leave_to_kernel(socket);
    if (!(*path ? bind_to_path(call, socket, &found) : bind_to_abstract(socket, &name)))
        return -errno;
    socket->path = name;
    has_bound_any = true;
    if (is_datagram(socket))
        fd_close(&socket->copy);
    return 0;
}

/* It continues if it can, so that clients learn the server's process and not the broker's. */
int unix_listen(const Call *call, Socket *socket)
{
    if (uses_dummies && socket->copy >= 0)
        return listen(socket->copy, (int)call->arguments[1]) < 0 ? -errno : let_go(call, socket);
    return socket->path.length ? leave_to_kernel(socket) : CALL_CONTINUES;
}

static bool is_same(int file, const Found *found)
{
    struct stat known;
    return file >= 0 && fstat(file, &known) == 0 && known.st_dev == found->info.st_dev &&
           known.st_ino == found->info.st_ino;
}

static bool may_be_reached(const Found *found)
{
    EACH (file, granted)
        if (is_same(*file, found))
            return true;
    for (const Socket *socket = NULL; (socket = socket_after(socket));)
        if (socket->kind == KIND_UNIX && is_same(socket->other, found))
            return true;
    return errno = ECONNREFUSED, false;
}

static bool find_server(const Call *call, const char *path, Found *found, UnixName *real)
{
    return lookup_existing(call, AT_FDCWD, path, END_FOLLOWED, found) &&
           !(errno = held_refusal(OP_READ, found->path, false)) &&
           (is_fenced || may_be_reached(found)) && name_through(found->file, NULL, real);
}

int unix_connect(const Call *call, Socket *socket)
{
    AUTO_FOUND(found);
    char path[PATH_MAX];
    UnixName name, real;
    if (socket->copy < 0) {
        socket->server.length = is_fenced ? 0 : socket->server.length;
        return is_fenced ? CALL_CONTINUES : socket->server.length ? -EISCONN : -EINVAL;
    }
    if (!read_name(call, &name, path))
        return -errno;
    if (!*path && is_datagram(socket))
        return leave_to_kernel(socket);
    if (!(*path ? find_server(call, path, &found, &real) : hide_abstract(&name, &real)))
        return -errno;
    if (uses_dummies && adopt_flags(call, socket) < 0)
        return -EBADF;
    int result = socket_connect(socket, &real.address, real.length);
    if (result == -EAGAIN)
        return waiting_block(call, socket, unix_connect, SO_SNDTIMEO);
    if (result < 0)
        return result;
    socket->server = name;
    return let_go(call, socket);
}

static int report(const Call *call, const UnixName *name)
{
    return name->length ? socket_report(call, call->arguments[1], call->arguments[2],
                                        &name->address, name->length)
                        : CALL_CONTINUES;
}

int unix_own_name(const Call *call, Socket *socket)
{
    return report(call, &socket->path);
}

int unix_accepted_name(const Call *call, ino_t inode)
{
    const Socket *client = has_bound_any && inode ? accepted_from_unix(inode) : NULL;
    return client ? report(call, &client->server) : CALL_CONTINUES;
}

int unix_peer_name(const Call *call, Socket *socket)
{
    return report(call, &socket->server);
}
