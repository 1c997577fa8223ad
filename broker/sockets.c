#include "broker/sockets.h"

#include <arpa/nameser.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/fd.h"
#include "broker/servers.h"
#include "broker/way_out.h"

typedef struct {
    ino_t inode; /* 0 if the slot is free */
    int family;
    bool is_datagram, chose_port;
    /* A copy until it listens or is connected, so that the command's close is then the last. For
     * datagrams, the other one of the pair. */
    int fd;
    Place own, peer; /* as the command sees them; port 0 for none */
    Call waiting;    /* a connect that blocks; thread 0 for none */
} Socket;

/* The broker is not told of a close, so the slots are used in turn and the oldest gives way. */
static Socket sockets[SOCKETS_EVENTS];
static size_t room, made;
static const SandboxSpec *spec;
static int events;

static Socket *find(ino_t inode)
{
    for (size_t i = 0; inode && i < MIN(made, room); i++)
        if (sockets[i].inode == inode)
            return &sockets[i];
    return NULL;
}

static bool watch(const Socket *socket, uint32_t wanted)
{
    struct epoll_event event = {wanted, {.u32 = (uint32_t)(socket - sockets)}};
    return epoll_ctl(events, EPOLL_CTL_ADD, socket->fd, &event) == 0;
}

static void let_go(Socket *socket, int result)
{
    if (socket->waiting.thread || socket->is_datagram)
        epoll_ctl(events, EPOLL_CTL_DEL, socket->fd, NULL);
    fd_close(&socket->fd);
    if (socket->waiting.thread)
        call_answer(&socket->waiting, result);
    socket->waiting.thread = 0;
}

static void deliver(uint64_t asker, const void *reply, size_t length)
{
    const Socket *socket = find(asker);
    if (socket && socket->is_datagram)
        send(socket->fd, reply, length, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void sockets_begin(const SandboxSpec *sandbox, int broker_events, int monitor)
{
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    room = MIN(limit.rlim_cur / 2, COUNT(sockets));
    spec = sandbox;
    events = broker_events;
    way_out_begin(monitor, deliver);
}

void sockets_hear_monitor(void)
{
    way_out_hear();
}

/* Sets the command's end, and the broker's. Without a capability, the tie cannot be undone. */
static bool make_ends(int family, int type, int protocol, int ends[2])
{
    if (type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP))
        return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    if (type != SOCK_STREAM || (protocol && protocol != IPPROTO_TCP))
        return errno = EPERM, false;
    ends[0] = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return ends[0] >= 0 && setsockopt(ends[0], SOL_SOCKET, SO_BINDTODEVICE, "lo", 3) == 0 &&
           (ends[1] = dup(ends[0])) >= 0;
}

int sockets_make(const Call *call)
{
    int family = (int)call->arguments[0], flags = (int)call->arguments[1], ends[] = {-1, -1};
    int type = flags & ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
    bool is_made = make_ends(family, type, (int)call->arguments[2], ends);
    AUTO_FD theirs = ends[0];
    AUTO_FD ours = ends[1];
    struct stat info;
    if (!is_made || fstat(theirs, &info) < 0 ||
        (flags & SOCK_NONBLOCK && fcntl(theirs, F_SETFL, O_NONBLOCK) < 0))
        return -errno;
    Socket *socket = &sockets[made++ % room];
    if (socket->inode)
        let_go(socket, -ENOBUFS);
    *socket = (Socket){info.st_ino, family, type == SOCK_DGRAM, .fd = fd_take(&ours)};
    if (socket->is_datagram && !watch(socket, EPOLLIN))
        return -errno;
    return call_answer_with_descriptor(call, theirs, flags & SOCK_CLOEXEC);
}

static bool read_place(const Call *call, const Socket *socket, Place *place)
{
    Name name = {.ipv6 = {0}};
    size_t length = (socklen_t)call->arguments[2];
    if (length <
        (socket->family == AF_INET ? sizeof name.ipv4 : offsetof(Name, ipv6.sin6_scope_id)))
        return errno = EINVAL, false;
    if (!call_read(call, call->arguments[1], &name, MIN(length, sizeof name)))
        return false;
    *place = place_of(&name);
    errno = EAFNOSUPPORT;
    return name.any.sa_family == socket->family;
}

/* Only noted until the socket listens, since the broker's copy would hold the port for good. */
static int reserve(Socket *socket, Place place)
{
    if (!place_is_loopback(place) && !place_is_wildcard(place))
        return -EADDRNOTAVAIL;
    if (place.port && place.port < IPPORT_RESERVED)
        return -EACCES;
    if (place.port && servers_are_in_the_way(socket->fd, place))
        return -EADDRINUSE;
    socket->chose_port = place.port;
    if (!place.port && !(place.port = servers_spare_port(socket->family)))
        return -errno;
    socket->own = place;
    return 0;
}

int sockets_bind(const Call *call)
{
    Socket *socket = find(call_socket(call));
    Place place;
    if (!socket)
        return CALL_CONTINUES;
    if (!read_place(call, socket, &place))
        return -errno;
    if (socket->is_datagram && place.port)
        return -EPERM;
    return socket->fd < 0 || socket->own.port ? -EINVAL : reserve(socket, place);
}

static bool is_published(unsigned port)
{
    EACH (published, spec->published)
        if (*published == port)
            return true;
    return false;
}

int sockets_listen(const Call *call)
{
    Socket *socket = find(call_socket(call));
    if (!socket || socket->fd < 0 || socket->is_datagram)
        return socket && socket->is_datagram ? -EOPNOTSUPP : CALL_CONTINUES;
    Name everywhere = {.ipv6 = {(sa_family_t)socket->family}};
    int result = socket->own.port ? 0 : reserve(socket, place_of(&everywhere));
    if (result < 0)
        return result;
    Server server = {socket->inode, socket->family, socket->own,
                     .real_port = socket->chose_port ? 0 : socket->own.port};
    if (!servers_add(socket->fd, server, (int)call->arguments[1], is_published(socket->own.port)))
        return -errno;
    let_go(socket, 0);
    return 0;
}

/* The broker must not wait, and the flag is shared with the command. The second try collects the
 * outcome, which on the loopback is there at once unless the server's queue is full. */
static int start_connecting(const Socket *socket, Place real, bool *blocks)
{
    int flags = fcntl(socket->fd, F_GETFL), result = 0;
    *blocks = !(flags & O_NONBLOCK);
    if (flags < 0 || fcntl(socket->fd, F_SETFL, flags | O_NONBLOCK) < 0)
        return -errno;
    if (!place_connect(socket->fd, socket->family, real) &&
        (errno != EINPROGRESS || (*blocks && !place_connect(socket->fd, socket->family, real))))
        result = errno == EALREADY ? -EINPROGRESS : -errno;
    fcntl(socket->fd, F_SETFL, flags);
    return result;
}

static int connect_stream(const Call *call, Socket *socket, Place place)
{
    const Server *server = place_is_loopback(place) ? servers_reached_at(place) : NULL;
    if (!server && !way_out_is_open(place))
        return -ECONNREFUSED;
    AUTO_FD gate = server ? -1 : way_out_open_gate(place_is_ipv4(place));
    if (!server && gate < 0)
        return -errno;
    bool blocks;
    /* That option would put the connection off until the first write. */
    setsockopt(socket->fd, IPPROTO_TCP, TCP_FASTOPEN_CONNECT, &(int){0}, sizeof(int));
    int result = start_connecting(
        socket, server ? (Place){place.address, server->real_port} : place_bound(gate), &blocks);
    if (result < 0 && result != -EINPROGRESS)
        return result;
    if (!server && !way_out_hand_over(gate, socket->fd, place))
        result = -ECONNREFUSED;
    socket->own.port = 0;
    socket->peer = place;
    if (result == -EINPROGRESS && blocks && watch(socket, EPOLLOUT)) {
        socket->waiting = *call;
        return CALL_IS_TAKEN;
    }
    let_go(socket, 0);
    return result;
}

int sockets_connect(const Call *call)
{
    Socket *socket = find(call_socket(call));
    Place place;
    if (!socket)
        return CALL_CONTINUES;
    if (!read_place(call, socket, &place))
        return -errno;
    if (place_is_wildcard(place))
        place = place_on_loopback(place_is_ipv4(place), place.port);
    if (socket->is_datagram && place.port != NS_DEFAULTPORT)
        return -ENETUNREACH;
    if (socket->is_datagram)
        return socket->peer = place, 0;
    if (socket->fd < 0 || socket->waiting.thread)
        return socket->fd < 0 ? -EISCONN : -EALREADY;
    return place.port ? connect_stream(call, socket, place) : -ECONNREFUSED;
}

void sockets_attend(unsigned event)
{
    Socket *socket = &sockets[event];
    char query[LONGEST_DATAGRAM];
    int error = ECONNABORTED;
    if (!socket->is_datagram) {
        getsockopt(socket->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
        let_go(socket, -error);
        return;
    }
    ssize_t length = recv(socket->fd, query, sizeof query, MSG_DONTWAIT);
    if (length > 0 && socket->peer.port)
        way_out_ask(socket->inode, query, (size_t)length);
    else if (length >= 0 || errno != EAGAIN) /* closed, or meant for elsewhere: sends now fail */
        let_go(socket, 0);
}

static int report(const Call *call, int family, Place place)
{
    Name name;
    socklen_t length = place_name(place, family, &name), wanted;
    return call_read(call, call->arguments[2], &wanted, sizeof wanted) &&
                   call_write(call, call->arguments[1], &name, MIN(length, wanted)) &&
                   call_write(call, call->arguments[2], &length, sizeof length)
               ? 0
               : -errno;
}

int sockets_own_name(const Call *call)
{
    ino_t inode = call_socket(call);
    const Server *server = servers_with_inode(inode);
    const Socket *socket = find(inode);
    if (server)
        return report(call, server->family, server->place);
    if (socket && socket->own.port)
        return report(call, socket->family, socket->own);
    return socket && socket->is_datagram
               ? report(call, socket->family, place_on_loopback(socket->family == AF_INET, 0))
               : CALL_CONTINUES;
}

int sockets_peer_name(const Call *call)
{
    const Socket *socket = find(call_socket(call));
    return socket && socket->peer.port ? report(call, socket->family, socket->peer)
                                       : CALL_CONTINUES;
}
