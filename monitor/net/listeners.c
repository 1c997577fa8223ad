#include "monitor/net/listeners.h"

#include "base/fd.h"
#include "monitor/net/relay.h"
#include "sandbox/socket_factory.h"

enum { BACKLOG = 4096 };

typedef struct Door {
    Network *network;
    DoorKind kind;
    Endpoint endpoint;
    DoorHandler *handler;
    Watch watch;
} Door;

/* With no descriptor to accept a client into, it would wait forever and the loop would spin. */
static int spare_descriptor = -1;

static void keep_spare_descriptor(void)
{
    if (spare_descriptor < 0)
        spare_descriptor = open("/", O_PATH | O_CLOEXEC);
}

static bool admit_one(Door *door)
{
    Network *network = door->network;
    SocketAddress dialled = SOCKET_ADDRESS_EMPTY;
    int client = accept4(door->watch.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    bool is_full =
        network->connection_count >= network->connection_limit || (client < 0 && errno == EMFILE);
    if (client < 0 && errno == EMFILE) {
        fd_close(&spare_descriptor);
        client = accept4(door->watch.fd, NULL, NULL, SOCK_CLOEXEC);
    }
    if (client < 0)
        return errno == ECONNABORTED;
    if (is_full)
        network_deny(network, address_show(&door->endpoint.address).text, door->endpoint.port, NULL,
                     "too many connections at once");
    if (is_full || getsockname(client, &dialled.any, &dialled.length) < 0)
        relay_refuse(client);
    else
        door->handler(network, client, endpoint_from(&dialled.any));
    keep_spare_descriptor();
    return true;
}

static void on_client(void *owner)
{
    admit_one(owner);
}

static bool is_served(const Door *door, DoorKind kind, Endpoint endpoint)
{
    Address everywhere =
        endpoint_at(endpoint_family(endpoint) == AF_INET ? "0.0.0.0" : "::", 0).address;
    return door->endpoint.port == endpoint.port &&
           (door->kind == DOOR_OUTSIDE) == (kind == DOOR_OUTSIDE) &&
           (address_equal(&door->endpoint.address, &endpoint.address) ||
            address_equal(&door->endpoint.address, &everywhere));
}

static int listen_at(const Network *network, DoorKind kind, Endpoint endpoint)
{
    static const int on = 1;
    int family = endpoint_family(endpoint);
    SocketAddress address = endpoint_address(endpoint);
    AUTO_FD fd = kind == DOOR_OUTSIDE
                     ? socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)
                     : workshop_order(network->workshop, family, SOCK_STREAM);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        (family == AF_INET6 && setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on) < 0) ||
        (kind != DOOR_OUTSIDE && setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &on, sizeof on) < 0) ||
        bind(fd, &address.any, address.length) < 0 || listen(fd, BACKLOG) < 0)
        return -1;
    return fd_take(&fd);
}

/* Doors stay in the order in which they were last needed. */
static Door *move_to_end(Network *network, size_t index)
{
    Door **doors = network->doors.at, *door = doors[index];
    memmove(doors + index, doors + index + 1, (network->doors.count - index - 1) * sizeof(Door *));
    return doors[network->doors.count - 1] = door;
}

static Door *vacant_door(Network *network)
{
    size_t on_demand = 0, oldest = 0;
    for (size_t i = network->doors.count; i-- > 0;)
        if (network->doors.at[i]->kind == DOOR_ON_DEMAND && ++on_demand)
            oldest = i;
    if (on_demand <= network->connection_limit / 2) {
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
        PUSH(network->doors, arena_alloc(sizeof(Door)));
        return network->doors.at[network->doors.count - 1];
    }
    Door *door = move_to_end(network, oldest);
    loop_close(&door->watch);
    return door;
}

bool door_open(Network *network, DoorKind kind, Endpoint endpoint, DoorHandler *handler)
{
    for (size_t i = 0; i < network->doors.count; i++)
        if (is_served(network->doors.at[i], kind, endpoint))
            return move_to_end(network, i);
    int fd = listen_at(network, kind, endpoint);
    if (fd < 0)
        return false;
    Door *door = vacant_door(network);
    *door = (Door){network, kind, endpoint, handler, WATCH(fd, on_client, door)};
    keep_spare_descriptor();
    return loop_want(&door->watch, EPOLLIN);
}

bool door_open_pair(Network *network, DoorKind kind, const char *ipv4, const char *ipv6,
                    unsigned port, DoorHandler *handler)
{
    return door_open(network, kind, endpoint_at(ipv4, port), handler) &&
           (door_open(network, kind, endpoint_at(ipv6, port), handler) || errno == EAFNOSUPPORT ||
            errno == EADDRNOTAVAIL);
}

void doors_close(Network *network)
{
    EACH (door, network->doors) {
        while ((*door)->kind != DOOR_OUTSIDE && admit_one(*door))
            continue;
        loop_close(&(*door)->watch);
    }
}
