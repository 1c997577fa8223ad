#include "broker/unix.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/fd.h"
#include "base/kernel.h"

enum { PATH_START = offsetof(struct sockaddr_un, sun_path), TYPE_BITS = 0xf };

static bool is_fenced; /* by Landlock, or by a filter that allows no Unix socket */
static uint64_t run;

void unix_begin(const SandboxSpec *sandbox)
{
    is_fenced = sandbox->landlock_abi >= LANDLOCK_ABI_UNIX_PATHS ||
                sandbox->filters[FILTER_LANDLOCK_ONLY_NO_UNIX];
}

static bool is_connected_kind(int type)
{
    return (type & TYPE_BITS) == SOCK_STREAM || (type & TYPE_BITS) == SOCK_SEQPACKET;
}

/* An undumpable process, such as ssh-agent, could not be told which socket it means. */
bool unix_is_left_to_kernel(const Call *call, int type)
{
    if (!is_fenced || !is_connected_kind(type))
        return is_fenced;
    AUTO_FD folder = call_open_descriptor(call, AT_FDCWD);
    return folder < 0;
}

Socket *unix_make(int type, int protocol)
{
    if (!is_connected_kind(type))
        return errno = EPERM, NULL;
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, protocol);
    return fd < 0 ? NULL : socket_add(KIND_UNIX, AF_UNIX, fd, -1);
}

int unix_make_pair(const Call *call, Socket *)
{
    return is_fenced || is_connected_kind((int)call->arguments[1]) ? CALL_CONTINUES : -EPERM;
}

int unix_connect_other(const Call *, Socket *)
{
    return is_fenced ? CALL_CONTINUES : -EACCES;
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

static int open_path(const Call *call, const char *path)
{
    AUTO_FD start = call_open_descriptor(call, AT_FDCWD);
    return start < 0 ? -1 : openat(start, path, O_PATH | O_CLOEXEC);
}

static int open_parent(const Call *call, char *path, const char **last)
{
    char *slash = strrchr(path, '/');
    *last = slash ? slash + 1 : path;
    if (slash)
        *slash = '\0';
    return open_path(call, !slash ? "." : slash == path ? "/" : path);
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

static mode_t call_umask(const Call *call)
{
    char path[48], status[256] = "";
    snprintf(path, sizeof path, "/proc/%d/status", call->thread);
    AUTO_FD file = open(path, O_RDONLY | O_CLOEXEC);
    const char *line =
        read(file, status, sizeof status - 1) > 0 ? strstr(status, "\nUmask:") : NULL;
    return line ? (mode_t)strtoul(line + strlen("\nUmask:"), NULL, 8) : 077;
}

static bool bind_to_path(const Call *call, Socket *socket, char *path)
{
    const char *last;
    UnixName real;
    AUTO_FD parent = open_parent(call, path, &last);
    if (parent < 0 || !name_through(parent, last, &real))
        return false;
    mode_t own_mask = umask(call_umask(call));
    bool is_bound = join(bind, socket->copy, &real);
    umask(own_mask);
    if (!is_bound || is_fenced)
        return is_bound;
    socket->other = openat(parent, last, O_PATH | O_NOFOLLOW | O_CLOEXEC);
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

int unix_bind(const Call *call, Socket *socket)
{
    char path[PATH_MAX];
    UnixName name;
    if (socket->copy < 0 || socket->path.length)
        return -EINVAL;
    if (!read_name(call, &name, path) ||
        !(*path ? bind_to_path(call, socket, path) : bind_to_abstract(socket, &name)))
        return -errno;
    socket->path = name;
    return 0;
}

/* It continues, so that clients learn the server's process and not the broker's. */
int unix_listen(const Call *, Socket *socket)
{
    if (socket->path.length)
        fd_close(&socket->copy);
    return CALL_CONTINUES;
}

static bool is_bound_here(int file)
{
    struct stat wanted, known;
    if (fstat(file, &wanted) < 0)
        return false;
    for (const Socket *socket = NULL; (socket = socket_after(socket));)
        if (socket->kind == KIND_UNIX && socket->other >= 0 && fstat(socket->other, &known) == 0 &&
            known.st_dev == wanted.st_dev && known.st_ino == wanted.st_ino)
            return true;
    return errno = ECONNREFUSED, false;
}

int unix_connect(const Call *call, Socket *socket)
{
    char path[PATH_MAX];
    UnixName name, real;
    if (socket->copy < 0)
        return socket->server.length ? -EISCONN : -EINVAL;
    if (!read_name(call, &name, path))
        return -errno;
    AUTO_FD file = *path ? open_path(call, path) : -1;
    if (*path ? file < 0 || !(is_fenced || is_bound_here(file)) || !name_through(file, NULL, &real)
              : !hide_abstract(&name, &real))
        return -errno;
    int result = socket_connect(socket, &real.address, real.length);
    if (result == -EAGAIN)
        return waiting_block(call, socket, unix_connect, SO_SNDTIMEO);
    if (result == 0) {
        socket->server = name;
        fd_close(&socket->copy);
    }
    return result;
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

int unix_peer_name(const Call *call, Socket *socket)
{
    return report(call, &socket->server);
}
