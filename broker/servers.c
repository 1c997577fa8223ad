#include "broker/servers.h"

#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>

#include "base/fd.h"

enum { MOST_SERVERS = 1024, MOST_TRIES = 16 };

static Server servers[MOST_SERVERS];
static size_t count;
static uint32_t port_range;

void servers_begin(uint32_t spare_ports)
{
    port_range = spare_ports;
}

int servers_socket(int family)
{
    AUTO_FD fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && (!port_range || setsockopt(fd, IPPROTO_IP, OPTION_PORT_RANGE, &port_range,
                                                 sizeof port_range) == 0)
               ? fd_take(&fd)
               : -1;
}

/* An epoll set drops a socket at its last close, and reports a hang-up once it is shut down. */
static bool still_listens(const Server *server)
{
    char path[48], text[512] = "";
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", server->watch);
    AUTO_FD info = open(path, O_RDONLY | O_CLOEXEC);
    return epoll_wait(server->watch, &(struct epoll_event){0}, 1, 0) == 0 &&
           read(info, text, sizeof text - 1) > 0 && strstr(text, "tfd:");
}

/* Of those on `port`, or of all with 0. */
static void forget_closed(unsigned port)
{
    for (size_t i = count; i-- > 0;) {
        if ((port && servers[i].place.port != port) || still_listens(&servers[i]))
            continue;
        close(servers[i].watch);
        servers[i] = servers[--count];
    }
}

static bool covers(const Server *server, Place place)
{
    return place_covers(server->place, server->takes_ipv4, place);
}

/* One at that very address comes first. Those that share a port take turns. */
const Server *servers_reached_at(Place place)
{
    static uint64_t turns;
    Server *best = NULL;
    forget_closed(place.port);
    for (Server *server = servers; server < servers + count; server++) {
        int lead = best ? place_is_wildcard(best->place) - place_is_wildcard(server->place) : 1;
        if (covers(server, place) && (lead > 0 || (lead == 0 && server->turn < best->turn)))
            best = server;
    }
    if (best)
        best->turn = ++turns;
    return best;
}

const Server *servers_with_inode(ino_t inode)
{
    for (size_t i = 0; i < count; i++)
        if (servers[i].inode == inode)
            return &servers[i];
    return NULL;
}

bool servers_overlap(Server one, Server other)
{
    return covers(&one, other.place) || covers(&other, one.place);
}

static const Server *rival_of(const Server *wanted)
{
    forget_closed(wanted->place.port);
    for (const Server *server = servers; server < servers + count; server++)
        if (servers_overlap(*server, *wanted))
            return server;
    return NULL;
}

bool servers_are_in_the_way(Server wanted)
{
    const Server *rival = rival_of(&wanted);
    return rival && !(rival->shares_port && wanted.shares_port);
}

unsigned servers_spare_port(int family)
{
    for (int i = 0; i < MOST_TRIES; i++) {
        AUTO_FD probe = servers_socket(family);
        if (probe < 0 || !place_bind(probe, family, (Place){0}))
            return 0;
        unsigned port = place_bound(probe).port;
        if (!servers_reached_at(place_on_loopback(family == AF_INET, port)))
            return port;
    }
    return errno = EADDRINUSE, 0;
}

/* Always by number: a socket that was bound to port 0 gives its port up when it is shut down, and
 * could listen elsewhere while the old one passed to a server of the host. */
static bool bind_somewhere(int fd, const Server *server, bool is_public)
{
    Place real = server->place;
    if (servers_are_in_the_way(*server))
        return errno = EADDRINUSE, false;
    if (is_public && !rival_of(server))
        return place_bind(fd, server->family, real);
    real.port = server->real_port;
    for (int i = 0; i < MOST_TRIES; i++, real.port = 0) {
        if (!real.port && !(real.port = servers_spare_port(server->family)))
            return false;
        if (place_bind(fd, server->family, real))
            return true;
    }
    return false;
}

bool servers_add(int fd, Server server, int backlog, bool is_public)
{
    if (count % 64 == 0)
        forget_closed(0);
    if (count == MOST_SERVERS)
        return errno = ENOBUFS, false;
    AUTO_FD watch = epoll_create1(EPOLL_CLOEXEC);
    if (watch < 0 || !bind_somewhere(fd, &server, is_public) || listen(fd, backlog) < 0 ||
        epoll_ctl(watch, EPOLL_CTL_ADD, fd, &(struct epoll_event){0}) < 0)
        return false;
    server.real_port = place_bound(fd).port;
    server.watch = fd_take(&watch);
    servers[count++] = server;
    return true;
}
