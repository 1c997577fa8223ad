#include "monitor/net/listeners.h"

#include "base/fd.h"
#include "monitor/net/denials.h"
#include "monitor/net/relay.h"
#include "monitor/net/sockets.h"

enum { BACKLOG = 4096 };

typedef struct Listener {
    Network *network;
    ListenerKind kind;
    Endpoint endpoint;
    ListenerHandler *handler;
    Watch watch;
} Listener;

/* With no descriptor to accept a client into, it would wait forever and the loop would spin. */
static int spare_descriptor = -1;

static void keep_spare_descriptor(void)
{
    if (spare_descriptor < 0)
        spare_descriptor = open("/", O_PATH | O_CLOEXEC);
}

static bool admit_one(Listener *listener)
{
    Network *network = listener->network;
    SocketAddress dialled = SOCKET_ADDRESS_EMPTY;
    int client = accept4(listener->watch.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    bool is_full =
        network->connection_count >= network->connection_limit || (client < 0 && errno == EMFILE);
    if (client < 0 && errno == EMFILE) {
        fd_close(&spare_descriptor);
        client = accept4(listener->watch.fd, NULL, NULL, SOCK_CLOEXEC);
    }
    if (client < 0)
        return errno == ECONNABORTED;
    if (network->identify && listener->kind != LISTENER_OUTSIDE)
        network->sender = network->identify(client, NULL);
    if (is_full)
        network_deny(network, address_show(&listener->endpoint.address).text,
                     listener->endpoint.port, NULL, "too many connections at once");
    if (is_full || getsockname(client, &dialled.any, &dialled.length) < 0)
        relay_refuse(client);
    else
        listener->handler(network, client, endpoint_from(&dialled.any));
    keep_spare_descriptor();
    return true;
}

static void on_client(void *owner)
{
    admit_one(owner);
}

static bool is_served(const Listener *listener, ListenerKind kind, Endpoint endpoint)
{
    Address everywhere =
        endpoint_at(endpoint_family(endpoint) == AF_INET ? "0.0.0.0" : "::", 0).address;
    return listener->endpoint.port == endpoint.port &&
           (listener->kind == LISTENER_OUTSIDE) == (kind == LISTENER_OUTSIDE) &&
           (address_equal(&listener->endpoint.address, &endpoint.address) ||
            address_equal(&listener->endpoint.address, &everywhere));
}

static int listen_at(Network *network, ListenerKind kind, Endpoint endpoint)
{
    static const int on = 1;
    int family = endpoint_family(endpoint);
    SocketAddress address = endpoint_address(endpoint);
    AUTO_FD fd = kind == LISTENER_OUTSIDE
                     ? socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)
                     : sandbox_socket(&network->socket_maker,
                                      network->supervisor->sockets[SOCKET_UDP], family);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        (family == AF_INET6 && setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on) < 0) ||
        (kind != LISTENER_OUTSIDE && setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &on, sizeof on) < 0) ||
        bind(fd, &address.any, address.length) < 0 || listen(fd, BACKLOG) < 0)
        return -1;
    return fd_take(&fd);
}

bool listener_port_is_free(unsigned port)
{
    AUTO_FD ipv4 = listen_at(NULL, LISTENER_OUTSIDE, endpoint_at("127.0.0.1", port));
    AUTO_FD ipv6 = ipv4 < 0 ? -1 : listen_at(NULL, LISTENER_OUTSIDE, endpoint_at("::1", port));
    return ipv6 >= 0 || (ipv4 >= 0 && errno != EADDRINUSE);
}

/* Listeners stay in the order in which they were last needed. */
static Listener *move_to_end(Network *network, size_t index)
{
    Listener **listeners = network->listeners.at, *listener = listeners[index];
    memmove(listeners + index, listeners + index + 1,
            (network->listeners.count - index - 1) * sizeof(Listener *));
    return listeners[network->listeners.count - 1] = listener;
}

static Listener *vacant_listener(Network *network)
{
    size_t on_demand = 0, oldest = 0;
    for (size_t i = network->listeners.count; i-- > 0;)
        if (network->listeners.at[i]->kind == LISTENER_ON_DEMAND && ++on_demand)
            oldest = i;
    if (on_demand <= network->connection_limit / 2) {
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
        PUSH(network->listeners, arena_alloc(sizeof(Listener)));
        return network->listeners.at[network->listeners.count - 1];
    }
    Listener *listener = move_to_end(network, oldest);
    loop_close(&listener->watch);
    return listener;
}

static bool enlist(Network *network, int fd, ListenerKind kind, Endpoint endpoint,
                   ListenerHandler *handler)
{
    Listener *listener = vacant_listener(network);
    *listener = (Listener){network, kind, endpoint, handler, WATCH(fd, on_client, listener)};
    keep_spare_descriptor();
    return loop_want(&listener->watch, EPOLLIN);
}

bool listener_adopt(Network *network, int fd, Endpoint endpoint, ListenerHandler *handler)
{
    SocketAddress address = endpoint_address(endpoint);
    return bind(fd, &address.any, address.length) == 0 && listen(fd, BACKLOG) == 0 &&
           enlist(network, fd, LISTENER_INSIDE, endpoint, handler);
}

bool listener_open(Network *network, ListenerKind kind, Endpoint endpoint, ListenerHandler *handler)
{
    for (size_t i = 0; i < network->listeners.count; i++)
        if (is_served(network->listeners.at[i], kind, endpoint))
            return move_to_end(network, i);
    int fd = listen_at(network, kind, endpoint);
    return fd >= 0 && enlist(network, fd, kind, endpoint, handler);
}

bool listener_open_pair(Network *network, ListenerKind kind, const char *ipv4, const char *ipv6,
                        unsigned port, ListenerHandler *handler)
{
    return listener_open(network, kind, endpoint_at(ipv4, port), handler) &&
           (listener_open(network, kind, endpoint_at(ipv6, port), handler) ||
            errno == EAFNOSUPPORT || errno == EADDRNOTAVAIL);
}

void listeners_close(Network *network)
{
    EACH (listener, network->listeners) {
        while ((*listener)->kind != LISTENER_OUTSIDE && admit_one(*listener))
            continue;
        loop_close(&(*listener)->watch);
    }
}
