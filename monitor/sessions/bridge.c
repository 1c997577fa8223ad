#include "monitor/sessions/bridge.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "base/fd.h"
#include "monitor/net/relay.h"
#include "monitor/sessions/sockets.h"

enum { MOST_SERVERS = 128, MOST_MIRRORS = 1024, MOST_CONNECTIONS = 4096, BACKLOG = 4096 };
enum { FIRST_EPHEMERAL_PORT = 32768 };

typedef struct {
    const Loopback *at;
    Socket socket;
} Server;

/* The holder's listener for a server in another namespace. */
typedef struct Mirror {
    Server server;
    const Loopback *at;
    ino_t inode;
    Watch watch;
    struct Mirror *next;
} Mirror;

static struct {
    Loopback *loopbacks;
    Entries relayed;
    Network carrier;
    Server servers[MOST_SERVERS];
    Mirror *mirrors;
    size_t server_count, mirror_count, mirror_limit;
} bridge;

static void explain_to_all(unsigned port, const char *reason)
{
    for (const Loopback *each = bridge.loopbacks; each; each = each->next)
        if (each->explain)
            each->explain(each->owner, port, reason);
}

static bool is_relayed(unsigned port)
{
    EACH (host, bridge.relayed)
        if (host->port == port)
            return true;
    return false;
}

static bool is_mirror(const Socket *socket)
{
    for (const Mirror *mirror = bridge.mirrors; mirror; mirror = mirror->next)
        if (mirror->inode == socket->inode)
            return true;
    return false;
}

static bool is_withheld(const Loopback *loopback, unsigned port)
{
    for (size_t at = 0; at + sizeof port <= loopback->withheld.length; at += sizeof port)
        if (memcmp(loopback->withheld.data + at, &port, sizeof port) == 0)
            return true;
    return false;
}

static bool is_local(const Socket *socket)
{
    Address everywhere = endpoint_at(socket->is_ipv6 ? "::" : "0.0.0.0", 0).address;
    return address_is_loopback(&socket->endpoint.address) ||
           address_equal(&socket->endpoint.address, &everywhere);
}

/* Whoever reached a relay's listener would get that relay's grant, so no port that one may have is
 * ever mirrored. The resolver's is among the privileged ones. */
static void note_server(void *owner, const Socket *socket)
{
    const Loopback *at = owner;
    unsigned port = socket->endpoint.port;
    if (port < FIRST_UNPRIVILEGED_PORT || is_mirror(socket))
        return;
    if (is_relayed(port)) {
        if (is_local(socket) && !network_reaches_loopback(bridge.relayed, port))
            explain_to_all(port, "the session's `network` has that port too");
    } else if (is_withheld(at, port)) {
        at->explain(at->owner, port, "the session publishes it, and this command has no `listen`");
    } else if (bridge.server_count == MOST_SERVERS) {
        explain_to_all(port, "there are too many servers");
    } else {
        bridge.servers[bridge.server_count++] = (Server){at, *socket};
    }
}

static bool is_same_place(const Socket *a, const Socket *b)
{
    return a->endpoint.port == b->endpoint.port &&
           address_equal(&a->endpoint.address, &b->endpoint.address);
}

static bool is_served(const Loopback *at, const Socket *socket)
{
    for (size_t i = 0; i < bridge.server_count; i++)
        if (bridge.servers[i].at == at && is_same_place(&bridge.servers[i].socket, socket))
            return true;
    return false;
}

static bool is_mirrored(const Loopback *at, const Socket *socket)
{
    for (const Mirror *mirror = bridge.mirrors; mirror; mirror = mirror->next)
        if (mirror->at == at && is_same_place(&mirror->server.socket, socket))
            return true;
    return false;
}

static int dial(const Loopback *at, Endpoint endpoint)
{
    SocketAddress address = endpoint_address(endpoint);
    AUTO_FD fd = socket_in(at->namespace, address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK, 0);
    return fd >= 0 && (connect(fd, &address.any, address.length) == 0 || errno == EINPROGRESS)
               ? fd_take(&fd)
               : -1;
}

/* With no descriptor for the client the loop would spin, so the mirror rests until an update. */
static void on_client(void *owner)
{
    Mirror *mirror = owner;
    Network *carrier = &bridge.carrier;
    SocketAddress dialled = SOCKET_ADDRESS_EMPTY;
    int client = accept4(mirror->watch.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (client < 0) {
        loop_want(&mirror->watch, errno == EAGAIN || errno == ECONNABORTED ? EPOLLIN : 0);
    } else if (carrier->connection_count >= carrier->connection_limit ||
               getsockname(client, &dialled.any, &dialled.length) < 0) {
        explain_to_all(mirror->server.socket.endpoint.port, "it has too many connections at once");
        relay_refuse(client);
    } else {
        relay_connect(relay_accept(carrier, client, NULL, NULL, NULL),
                      dial(mirror->server.at, endpoint_from(&dialled.any)));
    }
}

static int listen_like(const Socket *socket, const Loopback *at)
{
    int on = 1, only = socket->is_ipv6_only;
    SocketAddress address = endpoint_address(socket->endpoint);
    int family = address.any.sa_family;
    AUTO_FD fd = socket_in(at->namespace, family, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &on, sizeof on) < 0 ||
        (family == AF_INET6 && setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &only, sizeof only) < 0) ||
        bind(fd, &address.any, address.length) < 0 || listen(fd, BACKLOG) < 0)
        return -1;
    return fd_take(&fd);
}

static void open_mirror(const Server *server, const Loopback *at)
{
    struct stat info;
    errno = EMFILE;
    AUTO_FD fd = bridge.mirror_count < bridge.mirror_limit ? listen_like(&server->socket, at) : -1;
    if (fd < 0 || fstat(fd, &info) < 0) {
        const Loopback *apart = at->explain ? at : server->at;
        if (errno != ESRCH) /* that command has just ended */
            apart->explain(apart->owner, server->socket.endpoint.port, strerror(errno));
        return;
    }
    Mirror *mirror = must_have(malloc(sizeof *mirror));
    *mirror =
        (Mirror){*server, at, info.st_ino, WATCH(fd_take(&fd), on_client, mirror), bridge.mirrors};
    bridge.mirrors = mirror;
    bridge.mirror_count++;
    loop_want(&mirror->watch, EPOLLIN);
}

/* Those that touch `leaving`, or without one, those whose server has gone. */
static void close_mirrors(const Loopback *leaving)
{
    for (Mirror **link = &bridge.mirrors, *mirror; (mirror = *link);) {
        if (leaving ? mirror->at != leaving && mirror->server.at != leaving
                    : is_served(mirror->server.at, &mirror->server.socket)) {
            loop_want(&mirror->watch, EPOLLIN);
            link = &mirror->next;
            continue;
        }
        *link = mirror->next;
        bridge.mirror_count--;
        loop_close(&mirror->watch);
        free(mirror);
    }
}

bool bridge_update(void)
{
    bridge.server_count = 0;
    if (!bridge.loopbacks->next)
        return true;
    for (Loopback *each = bridge.loopbacks; each; each = each->next)
        if (!socket_table_servers(each->table, IPPROTO_TCP, note_server, each))
            return false;
    close_mirrors(NULL);
    for (const Server *server = bridge.servers; server < bridge.servers + bridge.server_count;
         server++)
        for (const Loopback *each = bridge.loopbacks; each; each = each->next)
            if (!is_served(each, &server->socket) && !is_mirrored(each, &server->socket))
                open_mirror(server, each);
    return true;
}

/* The relay may take two thirds of the descriptors. */
void bridge_open(Loopback *sessions_own, Entries relayed)
{
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    bridge.carrier.connection_limit = MIN(limit.rlim_cur / 10, MOST_CONNECTIONS);
    bridge.mirror_limit = MIN(limit.rlim_cur / 20, MOST_MIRRORS);
    bridge.loopbacks = sessions_own;
    bridge.relayed = relayed;
}

static void note_datagram_server(void *owner, const Socket *socket)
{
    const Loopback *newcomer = owner;
    unsigned port = socket->endpoint.port;
    if (port >= FIRST_UNPRIVILEGED_PORT && port < FIRST_EPHEMERAL_PORT)
        newcomer->explain(newcomer->owner, port, "its server uses UDP");
}

void bridge_add(Loopback *loopback)
{
    for (const Loopback *each = bridge.loopbacks; each; each = each->next)
        socket_table_servers(each->table, IPPROTO_UDP, note_datagram_server, loopback);
    loopback->next = bridge.loopbacks;
    bridge.loopbacks = loopback;
}

void bridge_remove(const Loopback *loopback)
{
    Loopback **link = &bridge.loopbacks;
    while (*link != loopback)
        link = &(*link)->next;
    *link = loopback->next;
    close_mirrors(loopback);
}
