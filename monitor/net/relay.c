#include "monitor/net/relay.h"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/fd.h"
#include "monitor/net/answers.h"

enum {
    CHUNK_SIZE = 256 << 10,
    CHUNKS_PER_TURN = 4,
    KEEP_ALIVE_SECONDS = 60,
    CLOSING_LOOK_MS = 5,
    CLOSING_PATIENCE_MS = 5000
};

/* A held flow has bytes that may not pass until more have come. */
typedef enum { FLOW_OPEN, FLOW_HELD, FLOW_BLOCKED, FLOW_ENDED } Flow;

typedef struct {
    Watch watch;
    Flow flow; /* of the bytes that come from this end */
} End;

struct Connection {
    Network *network;
    Connection *next, **link;
    End inside, outside;
    Inspection inspection;
    uint64_t sent, received, sender;
    bool has_connected, is_reset;
    void (*abandon)(void *dialler);
    void *dialler; /* NULL once both ends are there */
};

static uint64_t bytes_carried;

void relay_refuse(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    fd_close(&fd);
}

static void unlist(Connection *connection)
{
    if ((*connection->link = connection->next))
        connection->next->link = connection->link;
}

void relay_count(Connection *connection, uint64_t sent, uint64_t received)
{
    connection->sent += sent;
    connection->received += received;
}

/* Only now is it certain which name the connection was for, and that it was not refused. */
static void put_on_record(const Connection *connection)
{
    const Inspection *inspection = &connection->inspection;
    const Route *route = &inspection->route;
    if (!*route->host || (inspection->is_refused && !inspection->has_read_unit))
        return;
    connection->network->sender = connection->sender;
    network_note_use(connection->network, route->host, route->dialled.port);
    if (connection->has_connected)
        traffic_add(&connection->network->traffic, route->host, route->dialled.port,
                    connection->sent, connection->received);
}

void relay_put_on_record(Network *network, uint64_t sender)
{
    for (const Connection *each = network->connections; each; each = each->next)
        if (each->sender == sender)
            put_on_record(each);
}

void relay_release(Connection *connection)
{
    put_on_record(connection);
    connection->network->connection_count--;
    free(connection);
}

static void destroy(Connection *connection)
{
    End *ends[] = {&connection->inside, &connection->outside};
    for (size_t i = 0; i < COUNT(ends); i++) {
        loop_want(&ends[i]->watch, 0);
        if (connection->is_reset)
            relay_refuse(fd_take(&ends[i]->watch.fd));
        loop_close(&ends[i]->watch);
    }
    unlist(connection);
    relay_release(connection);
}

static void hand_over(Connection *connection)
{
    const Interceptor *interceptor = &connection->network->interceptor;
    const Route *route = &connection->inspection.route;
    loop_want(&connection->inside.watch, 0);
    loop_want(&connection->outside.watch, 0);
    unlist(connection);
    interceptor->take(interceptor->owner, connection, connection->inside.watch.fd,
                      connection->outside.watch.fd, route->host, route->dialled.port);
}

static void count_carried(Connection *connection, const End *from, uint64_t count)
{
    bytes_carried += count;
    if (from == &connection->inside) {
        connection->sent += count;
        connection->inspection.allowance -= count;
    } else {
        connection->received += count;
    }
}

/* A failed send ends only this direction: what the peer sent before its reset is still carried. */
static Ruling carry(Connection *connection, End *from, End *to)
{
    static char chunk[CHUNK_SIZE];
    Inspection *inspection = &connection->inspection;
    for (int turn = 0; turn < CHUNKS_PER_TURN && from->flow != FLOW_ENDED; turn++) {
        uint64_t allowance = from == &connection->inside ? inspection->allowance : UINT64_MAX;
        ssize_t length = recv(from->watch.fd, chunk,
                              allowance ? MIN(allowance, sizeof chunk) : UNIT_MAX_SIZE, MSG_PEEK);
        from->flow = FLOW_OPEN;
        if (length < 0 && errno == EAGAIN)
            break;
        if (length > 0 && !allowance) {
            Ruling ruling = inspection_rule(connection->network, inspection, from->watch.fd, chunk,
                                            (size_t)length);
            if (ruling != CLIENT_PASSES)
                return from->flow = FLOW_HELD, ruling;
            length = (ssize_t)MIN((uint64_t)length, inspection->allowance);
        }
        ssize_t sent =
            length > 0 ? send(to->watch.fd, chunk, (size_t)length, MSG_NOSIGNAL) : length;
        if (sent > 0) {
            count_carried(connection, from,
                          (uint64_t)recv(from->watch.fd, chunk, (size_t)sent, MSG_TRUNC));
        } else if (sent == 0 || errno != EAGAIN) {
            from->flow = FLOW_ENDED;
            connection->is_reset |= sent < 0;
            if (length < 0)
                to->flow = FLOW_ENDED;
            if (!connection->is_reset)
                shutdown(to->watch.fd, SHUT_WR);
            break;
        }
        if (sent < length)
            from->flow = FLOW_BLOCKED;
        if (sent < CHUNK_SIZE)
            break;
    }
    return CLIENT_PASSES;
}

static bool await_next(End *end, const End *other)
{
    return loop_want(&end->watch, (end->flow == FLOW_OPEN ? EPOLLIN : 0U) |
                                      (end->flow == FLOW_HELD ? EPOLLIN | EPOLLET : 0U) |
                                      (other->flow == FLOW_BLOCKED ? EPOLLOUT : 0U));
}

static int unsent(const End *end)
{
    struct tcp_info info;
    int count = 0;
    bool is_open =
        getsockopt(end->watch.fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0 &&
        info.tcpi_state != TCP_CLOSE;
    return is_open && ioctl(end->watch.fd, SIOCOUTQNSD, &count) == 0 && count > 1 ? count : 0;
}

/* Until the client has named its host, what a server says may be the interceptor's to read. */
static Ruling rule_on_greeting(const Connection *connection)
{
    const Route *route = &connection->inspection.route;
    char byte;
    if (connection->sent || connection->inspection.allowance || connection->network->is_closing ||
        !network_intercepts(connection->network, route->host, route->dialled.port))
        return CLIENT_PASSES;
    ssize_t length = recv(connection->outside.watch.fd, &byte, 1, MSG_PEEK);
    return length > 0                      ? CLIENT_INTERCEPTED
           : length < 0 && errno == EAGAIN ? CLIENT_WAITS
                                           : CLIENT_PASSES;
}

static void on_ready(void *owner)
{
    Connection *connection = owner;
    End *inside = &connection->inside, *outside = &connection->outside;
    connection->network->sender = connection->sender;
    Ruling ruling = carry(connection, inside, outside);
    if (ruling == CLIENT_PASSES || ruling == CLIENT_WAITS)
        ruling = rule_on_greeting(connection);
    if (ruling == CLIENT_REFUSED || ruling == CLIENT_INTERCEPTED) {
        connection->is_reset = true;
        (ruling == CLIENT_REFUSED ? destroy : hand_over)(connection);
        return;
    }
    if (connection->network->is_closing)
        outside->flow = FLOW_ENDED; /* nobody is left to read it */
    else if (ruling != CLIENT_WAITS)
        carry(connection, outside, inside);
    bool is_done = inside->flow == FLOW_ENDED && outside->flow == FLOW_ENDED;
    /* An end that takes nothing more may be stuck sending, and would never learn of the reset. */
    is_done |= connection->is_reset && (inside->flow == FLOW_HELD || inside->flow == FLOW_BLOCKED ||
                                        outside->flow == FLOW_BLOCKED);
    if (!await_next(inside, outside) || !await_next(outside, inside) ||
        (is_done && !(connection->network->is_closing && unsent(outside))))
        destroy(connection);
}

Connection *relay_accept(Network *network, int client, const Route *route,
                         void (*abandon)(void *dialler), void *dialler)
{
    Connection *connection = must_have(malloc(sizeof *connection));
    *connection = (Connection){
        .network = network,
        .next = network->connections,
        .link = &network->connections,
        .inside.watch = WATCH(route ? client : -1, on_ready, connection),
        .outside.watch = WATCH(route ? -1 : client, on_ready, connection),
        .inspection = inspection_begin(network, route),
        .sender = network->sender,
        .abandon = abandon,
        .dialler = dialler,
    };
    if (connection->next)
        connection->next->link = &connection->next;
    network->connection_count++;
    return network->connections = connection;
}

void relay_connect(Connection *connection, int server)
{
    static const int on = 1, idle = KEEP_ALIVE_SECONDS;
    (connection->inside.watch.fd < 0 ? &connection->inside : &connection->outside)->watch.fd =
        server;
    connection->dialler = NULL;
    connection->is_reset = server < 0;
    if (server < 0) {
        destroy(connection);
        return;
    }
    /* The programs at both ends have already decided when to send. */
    setsockopt(connection->inside.watch.fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(connection->outside.watch.fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    /* The command's own keep-alive probes go no further than the relay. */
    setsockopt(connection->outside.watch.fd, IPPROTO_TCP, TCP_KEEPIDLE, &idle, sizeof idle);
    setsockopt(connection->outside.watch.fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    connection->has_connected = true;
    on_ready(connection);
}

typedef struct {
    Network *network;
    Watch timer;
    uint64_t progress;
    int64_t progress_ms;
} Closing;

static bool has_unread(const End *end)
{
    char byte;
    return end->watch.fd >= 0 && recv(end->watch.fd, &byte, 1, MSG_PEEK) > 0;
}

/* Closing a socket with unread input resets it and drops its unsent output. No event says that the
 * output has left, so for these last moments it is looked at. */
static void on_closing_timer(void *owner)
{
    Closing *closing = owner;
    uint64_t progress = bytes_carried;
    bool is_awaited = false;
    for (Connection *each = closing->network->connections, *next; each; each = next) {
        next = each->next;
        if (each->dialler) {
            is_awaited = is_awaited || has_unread(&each->inside);
            continue;
        }
        progress -= (uint64_t)unsent(&each->outside);
        size_t before = closing->network->connection_count;
        on_ready(each);
        is_awaited = is_awaited || closing->network->connection_count == before;
    }
    if (progress != closing->progress)
        closing->progress_ms = clock_ms();
    closing->progress = progress;
    if (!is_awaited || clock_ms() - closing->progress_ms > CLOSING_PATIENCE_MS ||
        !loop_set_timer(&closing->timer, CLOSING_LOOK_MS))
        loop_close(&closing->timer);
}

static bool is_delivering(const void *subject)
{
    const Closing *closing = subject;
    return closing->timer.fd >= 0 && closing->network->connections;
}

/* False if bytes were lost. The peer then gets a reset, so as not to take a part for the whole. */
static bool cut_off(Connection *connection)
{
    bool loses_bytes = has_unread(&connection->inside) ||
                       (has_unread(&connection->outside) && unsent(&connection->outside));
    connection->is_reset |= loses_bytes || connection->inside.flow != FLOW_ENDED;
    if (connection->dialler)
        connection->abandon(connection->dialler);
    else
        destroy(connection);
    return !loses_bytes;
}

void relay_finish(Network *network)
{
    Closing closing = {network, WATCH(-1, on_closing_timer, &closing), bytes_carried, clock_ms()};
    on_closing_timer(&closing);
    supervisor_linger(network->supervisor, is_delivering, &closing);
    loop_close(&closing.timer);
    bool is_delivered = true;
    for (Connection *each = network->connections, *next; each; each = next) {
        next = each->next;
        is_delivered &= cut_off(each);
    }
    if (!is_delivered)
        say("some of what the command sent was not delivered, because its peer did not take it");
}
