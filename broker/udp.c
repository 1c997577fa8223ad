#include "broker/udp.h"

#include <arpa/nameser.h>
#include <netinet/ip.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/fd.h"
#include "broker/waiting.h"
#include "broker/way_out.h"

enum { FIRST_PORT = 32768, PORTS = 28232, MOST_UNREAD = 256 };

/* What is read back of the options of IP, which have no effect here. Any other reads as 0. */
static const struct {
    int level, name, initial;
} options[] = {
    {IPPROTO_IP, IP_TOS},
    {IPPROTO_IP, IP_TTL, IPDEFTTL},
    {IPPROTO_IP, IP_MULTICAST_TTL, 1},
    {IPPROTO_IP, IP_MULTICAST_LOOP, 1},
    {IPPROTO_IP, IP_MTU, IP_MAXPACKET},
    {IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_WANT},
    {IPPROTO_IPV6, IPV6_TCLASS},
    {IPPROTO_IPV6, IPV6_UNICAST_HOPS, IPDEFTTL},
    {IPPROTO_IPV6, IPV6_MULTICAST_HOPS, 1},
    {IPPROTO_IPV6, IPV6_MULTICAST_LOOP, 1},
    {IPPROTO_IPV6, IPV6_MTU, IP_MAXPACKET + 1},
    {IPPROTO_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_WANT},
};

/* Who sent the datagrams in the command's end, the oldest first. */
typedef struct Inbox {
    Place resolver;  /* where the last query went */
    bool is_refused; /* nothing took what it sent to its peer, and it has not been told */
    int options[COUNT(options)];
    size_t first, count, bytes;
    struct {
        Place from;
        unsigned length;
    } unread[MOST_UNREAD];
} Inbox;

Socket *udp_make(int family)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    Socket *socket = socket_add(KIND_UDP, family, ends[0], ends[1]);
    if (!socket || !(socket->inbox = calloc(1, sizeof(Inbox))))
        return NULL;
    socket->own = place_everywhere(family);
    for (size_t i = 0; i < COUNT(options); i++)
        socket->inbox->options[i] = options[i].initial;
    return socket_watch(socket, socket->other, EPOLLIN) ? socket : NULL;
}

int *udp_option(const Socket *socket, int level, int name)
{
    for (size_t i = 0; i < COUNT(options); i++)
        if (options[i].level == level && options[i].name == name)
            return &socket->inbox->options[i];
    return NULL;
}

static bool take_refusal(Inbox *inbox)
{
    bool was_refused = inbox->is_refused;
    inbox->is_refused = false;
    return was_refused;
}

static bool covers(const Socket *socket, Place own, Place place)
{
    return place_covers(own, place_is_ipv4(own) || !socket->is_ipv6_only, place);
}

static bool shares(const Socket *socket)
{
    int is_set = 0;
    getsockopt(socket->copy, SOL_SOCKET, SO_REUSEADDR, &is_set, &(socklen_t){sizeof is_set});
    return is_set || socket->shares_port;
}

static bool is_taken(const Socket *socket, Place place, bool may_share)
{
    for (const Socket *other = NULL; (other = socket_after(other));)
        if (other->kind == KIND_UDP &&
            (covers(other, other->own, place) || covers(socket, place, other->own)) &&
            !(may_share && shares(other)))
            return true;
    return false;
}

/* There are more ports than sockets. */
static void choose_port(Socket *socket)
{
    static unsigned turn;
    Place place = socket->own;
    while (!socket->own.port) {
        place.port = FIRST_PORT + turn++ % PORTS;
        socket->own.port = is_taken(socket, place, false) ? 0 : place.port;
    }
}

int udp_bind(const Call *call, Socket *socket)
{
    Place place;
    if (!socket_read_place(call, socket, call->arguments[1], (socklen_t)call->arguments[2], &place))
        return -errno;
    if (socket->own.port)
        return -EINVAL;
    if (!place_may_be_bound(place))
        return -errno;
    if (place.port && is_taken(socket, place, false)) {
        socket_table_sweep();
        if (!socket->inode || is_taken(socket, place, shares(socket)))
            return -EADDRINUSE;
    }
    socket->own = place;
    choose_port(socket);
    return 0;
}

static bool is_routed(Place place)
{
    return place_is_loopback(place) || place.port == NS_DEFAULTPORT;
}

Place udp_source(const Socket *socket, Place to)
{
    return place_is_wildcard(socket->own) ? place_on_loopback(place_is_ipv4(to), socket->own.port)
                                          : socket->own;
}

int udp_connect(const Call *call, Socket *socket)
{
    sa_family_t family;
    Place place;
    udp_attend(socket);
    if (call_read(call, call->arguments[1], &family, sizeof family) && family == AF_UNSPEC)
        return socket->peer.port = 0, 0;
    if (!socket_read_place(call, socket, call->arguments[1], (socklen_t)call->arguments[2], &place))
        return -errno;
    place = place_as_target(place);
    if (!is_routed(place))
        return -ENETUNREACH;
    choose_port(socket);
    socket->peer = place;
    return 0;
}

static void drop_oldest(Inbox *inbox)
{
    inbox->bytes -= inbox->unread[inbox->first].length;
    inbox->first = (inbox->first + 1) % MOST_UNREAD;
    inbox->count--;
}

/* A plain read takes a datagram without the broker's knowledge. */
static void catch_up(const Socket *socket)
{
    Inbox *inbox = socket->inbox;
    int bytes = 0;
    ioctl(socket->copy, FIONREAD, &bytes);
    bool is_empty = !bytes && poll(&(struct pollfd){socket->copy, POLLIN}, 1, 0) == 0;
    while (inbox->count && (is_empty || inbox->bytes > (size_t)bytes))
        drop_oldest(inbox);
}

/* As with UDP, what finds no room is lost. */
static void deliver(const Socket *socket, Place from, const void *bytes, size_t length)
{
    Inbox *inbox = socket->inbox;
    catch_up(socket);
    if (inbox->count == MOST_UNREAD ||
        send(socket->other, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
        return;
    size_t last = (inbox->first + inbox->count++) % MOST_UNREAD;
    inbox->unread[last].from = from;
    inbox->unread[last].length = (unsigned)length;
    inbox->bytes += length;
    waiting_wake(socket);
}

void udp_take_answer(uint64_t asker, const void *reply, size_t length)
{
    const Socket *socket = socket_with_inode(asker);
    if (socket && socket->inbox)
        deliver(socket, socket->inbox->resolver, reply, length);
}

/* One that is connected to the sender comes first, then one at that very address. */
static const Socket *receiver(Place from, Place to)
{
    const Socket *best = NULL;
    int highest = 0;
    for (const Socket *socket = NULL; (socket = socket_after(socket));) {
        if (socket->kind != KIND_UDP || !covers(socket, socket->own, to) ||
            (socket->peer.port && !place_equal(socket->peer, from)))
            continue;
        int rank = (socket->peer.port ? 3 : 1) + !place_is_wildcard(socket->own);
        best = rank > highest ? socket : best;
        highest = rank > highest ? rank : highest;
    }
    return best;
}

int udp_send(Socket *socket, Place to, const void *bytes, size_t length)
{
    to = to.port ? place_as_target(to) : socket->peer;
    if (!to.port || !is_routed(to))
        return to.port ? -ENETUNREACH : -EDESTADDRREQ;
    if (take_refusal(socket->inbox))
        return -ECONNREFUSED;
    choose_port(socket);
    Place from = udp_source(socket, to);
    const Socket *target = receiver(from, to);
    if (to.port == NS_DEFAULTPORT && length && length <= LONGEST_DATAGRAM) {
        socket->inbox->resolver = to;
        way_out_ask(socket->inode, bytes, length);
    } else if (target) {
        deliver(target, from, bytes, length);
    } else if (place_equal(to, socket->peer)) {
        socket->inbox->is_refused = true;
        waiting_wake(socket);
    }
    return (int)length;
}

int udp_receive(Socket *socket, void *bytes, size_t room, bool peeks, Place *from)
{
    Inbox *inbox = socket->inbox;
    if (take_refusal(inbox))
        return -ECONNREFUSED;
    catch_up(socket);
    ssize_t length =
        recv(socket->copy, bytes, room, MSG_DONTWAIT | MSG_TRUNC | (peeks ? MSG_PEEK : 0));
    if (length < 0)
        return -errno;
    *from = inbox->count ? inbox->unread[inbox->first].from : socket->peer;
    if (inbox->count && !peeks)
        drop_oldest(inbox);
    return (int)length;
}

void udp_attend(Socket *socket)
{
    static char bytes[LONGEST_UDP];
    for (int i = 0; i < MOST_UNREAD; i++) {
        ssize_t length = recv(socket->other, bytes, sizeof bytes, MSG_DONTWAIT);
        if (length < 0)
            return;
        if (length == 0 && poll(&(struct pollfd){socket->other, POLLRDHUP}, 1, 0) > 0) {
            socket_unwatch(socket->other); /* it has been shut down */
            return;
        }
        take_refusal(socket->inbox); /* too late: that write has succeeded */
        udp_send(socket, (Place){0}, bytes, (size_t)length);
    }
}
