#include "monitor/net/dial.h"

#include <netinet/tcp.h>

#include "base/clock.h"
#include "base/fd.h"
#include "monitor/net/denials.h"
#include "monitor/net/proxy.h"
#include "monitor/net/sockets.h"
#include "monitor/net/tunnel.h"

enum { STAGGER_MS = 250, PATIENCE_MS = 30000, SUSPICIOUS_SILENCE_MS = 900 };

typedef enum { DIAL_OUT, DIAL_PROXY, DIAL_IN } Direction;
typedef struct Dialling Dialling;

typedef struct {
    Dialling *dialling;
    Watch watch;
} Try;

struct Dialling {
    Network *network;
    Connection *connection;
    Direction direction;
    Route route;
    Addresses addresses;
    unsigned port;
    size_t started, pending;
    int64_t started_ms;
    bool has_route; /* as far as is known */
    Try tries[ADDRESSES_MAX];
    Watch timer, tunnel;
};

static void stop_trying(Dialling *dialling)
{
    for (size_t i = 0; i < dialling->started; i++)
        loop_close(&dialling->tries[i].watch);
    loop_close(&dialling->timer);
}

static void conclude(Dialling *dialling, int server)
{
    stop_trying(dialling);
    loop_close(&dialling->tunnel);
    if (server < 0 && !dialling->has_route && dialling->direction == DIAL_OUT)
        network_blame_proxy(dialling->network, dialling->route.host);
    relay_connect(dialling->connection, server);
    free(dialling);
}

static void abandon(void *owner)
{
    Dialling *dialling = owner;
    dialling->has_route |= clock_ms() - dialling->started_ms < SUSPICIOUS_SILENCE_MS;
    conclude(dialling, -1);
}

static void give_up(Dialling *dialling, const char *proxys_fault)
{
    if (dialling->direction == DIAL_PROXY)
        tunnel_blame(dialling->network, dialling->route.host, dialling->route.dialled.port,
                     proxys_fault);
    conclude(dialling, -1);
}

static void on_tunnel_reply(void *owner)
{
    Dialling *dialling = owner;
    TunnelState state = tunnel_read_reply(dialling->network, dialling->tunnel.fd,
                                          dialling->route.host, dialling->route.dialled.port);
    if (state == TUNNEL_PENDING)
        return;
    loop_want(&dialling->tunnel, 0);
    conclude(dialling, state == TUNNEL_OPEN ? fd_take(&dialling->tunnel.fd) : -1);
}

static void on_tunnel_overdue(void *owner)
{
    give_up(owner, "it did not reply in time");
}

/* The reply stays unread until it is whole, so only new bytes may wake the loop. */
static void open_tunnel(Dialling *dialling, int proxy)
{
    stop_trying(dialling);
    dialling->tunnel.fd = proxy;
    dialling->timer.on_ready = on_tunnel_overdue;
    if (!tunnel_request(dialling->network, proxy, dialling->route.host,
                        dialling->route.dialled.port) ||
        !loop_want(&dialling->tunnel, EPOLLIN | EPOLLET) ||
        !loop_set_timer(&dialling->timer, PATIENCE_MS))
        give_up(dialling, "it did not take the request");
}

static void on_answer(void *owner);

static bool start_try(Dialling *dialling)
{
    Endpoint endpoint = {dialling->addresses.at[dialling->started], dialling->port};
    SocketAddress address = endpoint_address(endpoint);
    Try *try = &dialling->tries[dialling->started++];
    Network *network = dialling->network;
    int fd = dialling->direction == DIAL_IN
                 ? sandbox_socket(&network->socket_maker, network->supervisor->sockets[SOCKET_UDP],
                                  endpoint_family(endpoint))
                 : socket(endpoint_family(endpoint), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int patience = network_has_unused_proxy(network) ? PATIENCE_BEHIND_PROXY_MS : PATIENCE_MS;
    *try = (Try){dialling, WATCH(fd, on_answer, try)};
    if (fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &patience, sizeof patience) == 0 &&
        (connect(fd, &address.any, address.length) == 0 || errno == EINPROGRESS) &&
        loop_want(&try->watch, EPOLLOUT))
        return true;
    dialling->has_route |= errno == ECONNREFUSED;
    loop_close(&try->watch);
    return false;
}

static void try_next(void *owner)
{
    Dialling *dialling = owner;
    bool has_started = false;
    while (!has_started && dialling->started < dialling->addresses.count)
        has_started = start_try(dialling);
    dialling->pending += has_started;
    if (!dialling->pending)
        give_up(dialling, "it takes no connection");
    else if (dialling->started == dialling->addresses.count ||
             !loop_set_timer(&dialling->timer, STAGGER_MS))
        loop_close(&dialling->timer);
}

/* A server may answer, write and reset before this looks; its bytes are still carried. */
static void on_answer(void *owner)
{
    Try *try = owner;
    Dialling *dialling = try->dialling;
    char byte;
    ssize_t peeked = recv(try->watch.fd, &byte, 1, MSG_PEEK);
    if (peeked >= 0 || errno == EAGAIN) {
        loop_want(&try->watch, 0);
        setsockopt(try->watch.fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){0}, sizeof(int));
        (dialling->direction == DIAL_PROXY ? open_tunnel : conclude)(dialling,
                                                                     fd_take(&try->watch.fd));
        return;
    }
    dialling->has_route |= errno == ECONNREFUSED || errno == ECONNRESET;
    loop_close(&try->watch);
    dialling->pending--;
    try_next(dialling);
}

static void dial(Network *network, int client, Direction direction, const Route *route,
                 const Addresses *addresses, unsigned port)
{
    Dialling *dialling = must_have(malloc(sizeof *dialling));
    *dialling = (Dialling){
        .network = network,
        .connection = relay_accept(network, client, route, abandon, dialling),
        .direction = direction,
        .route = route ? *route : (Route){0},
        .addresses = *addresses,
        .port = port,
        .started_ms = clock_ms(),
        .timer = WATCH(-1, try_next, dialling),
        .tunnel = WATCH(-1, on_tunnel_reply, dialling),
    };
    try_next(dialling);
}

void dial_out(Network *network, int client, const Route *route, const Addresses *addresses)
{
    if (proxy_carries(network, route->host, route->dialled.port))
        dial(network, client, DIAL_PROXY, route, &network->proxy_addresses, network->proxy.port);
    else
        dial(network, client, DIAL_OUT, route, addresses, route->dialled.port);
}

void dial_in(Network *network, int client, const Addresses *addresses, unsigned port)
{
    dial(network, client, DIAL_IN, NULL, addresses, port);
}
