#include "broker/tcp.h"

#include <netinet/tcp.h>
#include <sys/epoll.h>

#include "base/fd.h"
#include "broker/servers.h"
#include "broker/way_out.h"

static const SandboxSpec *spec;

void tcp_begin(const SandboxSpec *sandbox)
{
    spec = sandbox;
    servers_begin(spec->spare_ports);
}

/* Without a capability, the tie cannot be undone. The host may have IPV6_V6ONLY as its default. */
Socket *tcp_make(int family)
{
    AUTO_FD fd = servers_socket(family);
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", 3) == 0 &&
                   (family == AF_INET ||
                    setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int)) == 0)
               ? socket_add(KIND_TCP, family, fd_take(&fd), -1)
               : NULL;
}

static Server as_server(const Socket *socket, Place place)
{
    return (Server){socket->inode,
                    socket->family,
                    place,
                    .takes_ipv4 = place_is_ipv4(place) || !socket->is_ipv6_only,
                    .shares_port = socket->shares_port,
                    .real_port = socket->chose_port ? 0 : place.port};
}

static bool reuses_address(const Socket *socket)
{
    int value = 0;
    getsockopt(socket->copy, SOL_SOCKET, SO_REUSEADDR, &value, &(socklen_t){sizeof value});
    return value;
}

/* Whether a socket that does not listen yet keeps this one from `place`, by the kernel's rules. */
static bool is_reserved(const Socket *socket, Place place)
{
    for (const Socket *other = NULL; (other = socket_after(other));)
        if (other->kind == KIND_TCP && other->copy >= 0 && other->own.port == place.port &&
            servers_overlap(as_server(other, other->own), as_server(socket, place)) &&
            !(other->shares_port && socket->shares_port) &&
            !(reuses_address(other) && reuses_address(socket)))
            return true;
    return false;
}

/* The one that reserved it has mostly been closed since. */
static bool is_taken(const Socket *socket, Place place)
{
    if (is_reserved(socket, place)) {
        socket_table_sweep();
        if (is_reserved(socket, place))
            return true;
    }
    return servers_are_in_the_way(as_server(socket, place));
}

/* Only noted until the socket listens, since the broker's copy would hold the port for good. */
static int reserve(Socket *socket, Place place)
{
    if (!place_may_be_bound(place))
        return -errno;
    if (place.port && is_taken(socket, place))
        return -EADDRINUSE;
    socket->chose_port = place.port;
    if (!place.port && !(place.port = servers_spare_port(socket->family)))
        return -errno;
    socket->own = place;
    return 0;
}

int tcp_bind(const Call *call, Socket *socket)
{
    Place place;
    if (!socket_read_place(call, socket, call->arguments[1], (socklen_t)call->arguments[2], &place))
        return -errno;
    return socket->copy < 0 || socket->own.port ? -EINVAL : reserve(socket, place);
}

static bool is_published(unsigned port)
{
    EACH (published, spec->published)
        if (*published == port)
            return true;
    return false;
}

int tcp_listen(const Call *call, Socket *socket)
{
    if (socket->copy < 0 || socket->is_connecting)
        return CALL_CONTINUES;
    int result = socket->own.port ? 0 : reserve(socket, place_everywhere(socket->family));
    if (result < 0)
        return result;
    if (!servers_add(socket->copy, as_server(socket, socket->own), (int)call->arguments[1],
                     is_published(socket->own.port)))
        return -errno;
    fd_close(&socket->copy);
    return 0;
}

/* The second try collects the outcome, which on the loopback is there at once unless the server's
 * queue is full. */
static int start_connecting(const Socket *socket, Place real, bool blocks)
{
    Name name;
    socklen_t length = place_name(real, socket->family, &name);
    int result = socket_connect(socket, &name, length);
    if (result == -EINPROGRESS && blocks)
        result = socket_connect(socket, &name, length);
    return result == -EALREADY ? -EINPROGRESS : result;
}

static int await_outcome(const Call *call, Socket *socket)
{
    socket->is_connecting = socket->copy >= 0;
    int result = socket->is_connecting ? waiting_block(call, socket, await_outcome, SO_SNDTIMEO)
                                       : socket->outcome;
    return result == -EAGAIN ? -EINPROGRESS : result;
}

static int connect_to(const Call *call, Socket *socket, Place place)
{
    const Server *server = place_is_loopback(place) ? servers_reached_at(place) : NULL;
    if (!server && !way_out_is_open(place))
        return spec->has_relay || place_is_loopback(place) ? -ECONNREFUSED : -ENETUNREACH;
    AUTO_FD gate = server ? -1 : way_out_open_gate(place_is_ipv4(place));
    if (!server && gate < 0)
        return -errno;
    bool blocks = !(fcntl(socket->copy, F_GETFL) & O_NONBLOCK);
    /* That option would put the connection off until the first write. */
    setsockopt(socket->copy, IPPROTO_TCP, TCP_FASTOPEN_CONNECT, &(int){0}, sizeof(int));
    /* Only a spare port, since another could be one that no server of the command's may have. */
    if (server && socket->own.port &&
        (socket->chose_port || !place_bind(socket->copy, socket->family, socket->own)))
        place_bind(socket->copy, socket->family, (Place){socket->own.address});
    int result = start_connecting(
        socket, server ? (Place){place.address, server->real_port} : place_bound(gate), blocks);
    if (result < 0 && result != -EINPROGRESS)
        return result;
    if (!server && !way_out_hand_over(gate, socket->copy, place))
        result = -ECONNREFUSED;
    if (socket->own.port && place_is_wildcard(socket->own))
        socket->own.address = place_bound(socket->copy).address;
    socket->peer = place;
    if (server && server->real_port != place.port)
        socket->far = (FarEnd){place_bound(socket->copy), server->real_port};
    if (result == -EINPROGRESS && blocks && socket_watch(socket, socket->copy, EPOLLOUT))
        return await_outcome(call, socket);
    fd_close(&socket->copy);
    return result;
}

int tcp_connect(const Call *call, Socket *socket)
{
    Place place;
    if (!socket_read_place(call, socket, call->arguments[1], (socklen_t)call->arguments[2], &place))
        return -errno;
    if (socket->is_connecting) /* the call has been restarted after a signal */
        return await_outcome(call, socket);
    if (socket->copy < 0)
        return -EISCONN;
    return place.port ? connect_to(call, socket, place_as_target(place)) : -ECONNREFUSED;
}

/* SO_ERROR is left for a caller that has stopped waiting. */
void tcp_attend(Socket *socket)
{
    uint8_t state = TCP_CLOSE; /* the start of struct tcp_info */
    getsockopt(socket->copy, IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){sizeof state});
    socket->outcome = state == TCP_CLOSE ? -ECONNREFUSED : 0;
    socket_unwatch(socket->copy);
    fd_close(&socket->copy);
    waiting_wake(socket);
}
