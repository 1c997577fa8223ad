#include "monitor/net/brokered.h"

#include <arpa/nameser.h>
#include <poll.h>

#include "base/clock.h"
#include "base/fd.h"
#include "ipc/broker_messages.h"
#include "monitor/net/denials.h"
#include "monitor/net/dns_streams.h"
#include "monitor/net/outgoing.h"
#include "monitor/net/relay.h"
#include "monitor/net/resolver.h"

enum { PATIENCE_MS = 2000 };

static Watch line = {.fd = -1};

static bool is_ready(short events)
{
    return poll(&(struct pollfd){line.fd, events, 0}, 1, 0) > 0;
}

static void tell(BrokerMessageKind kind, const Buffer *body)
{
    if (!channel_send(line.fd, kind, body, -1, clock_ms() + PATIENCE_MS))
        loop_close(&line);
}

/* A reply for which there is no room is asked for again. */
static void send_reply(const ReplyPath *path, const unsigned char *packet, size_t length)
{
    char bytes[sizeof path->ticket + LONGEST_DATAGRAM];
    if (length > LONGEST_DATAGRAM || !is_ready(POLLOUT))
        return;
    memcpy(mempcpy(bytes, &path->ticket, sizeof path->ticket), packet, length);
    tell(BROKER_ANSWER, &(Buffer){bytes, sizeof path->ticket + length});
}

static bool has_room(Network *network, Endpoint dialled)
{
    if (network->connection_count < network->connection_limit)
        return true;
    network_deny(network, address_show(&dialled.address).text, dialled.port, NULL,
                 "too many connections at once");
    return false;
}

/* So that the guard's refusal is told on the loopback too, where the command has no such port. */
static bool is_open_everywhere(const Network *network, unsigned port)
{
    EACH (entry, network->grant->granted.network)
        if (entry->port == port && port < FIRST_UNPRIVILEGED_PORT && text_equal(entry->text, "*"))
            return true;
    return false;
}

static bool take_place(Network *network, Message *message)
{
    Place place;
    memcpy(&place, message->body.data, sizeof place);
    Endpoint dialled = {place.address, place.port};
    if (!place.port || place.port > UINT16_MAX)
        return false;
    bool is_open = outgoing_is_open(network, dialled);
    /* The command may take any address for its resolver's. */
    bool is_query = dialled.port == NS_DEFAULTPORT && !is_open;
    if (message->kind == BROKER_MAY_DIAL) {
        is_open |= is_query || is_open_everywhere(network, dialled.port);
        if (!is_open && network->supervisor->sandbox->spec.has_relay)
            outgoing_note_refusal(network, dialled);
        tell(is_open && has_room(network, dialled) ? BROKER_YES : BROKER_NO, NULL);
    } else if (message->fd >= 0 && has_room(network, dialled) &&
               fcntl(message->fd, F_SETFL, O_NONBLOCK) == 0) {
        (is_query ? dns_streams_accept : outgoing_connect)(network, fd_take(&message->fd), dialled);
    }
    return true;
}

static bool take_message(Network *network)
{
    AUTO_MESSAGE(message);
    ReplyPath path = {send_reply};
    if (!channel_receive(line.fd, sizeof path.ticket + LONGEST_DATAGRAM, &message,
                         clock_ms() + PATIENCE_MS))
        return false;
    if (message.kind != BROKER_QUERY)
        return message.body.length == sizeof(Place) && take_place(network, &message);
    if (message.body.length <= sizeof path.ticket)
        return false;
    memcpy(&path.ticket, message.body.data, sizeof path.ticket);
    resolver_ask(network, (const unsigned char *)message.body.data + sizeof path.ticket,
                 message.body.length - sizeof path.ticket, &path);
    return true;
}

static void on_message(void *owner)
{
    if (!take_message(owner))
        loop_close(&line);
}

bool brokered_begin(Network *network)
{
    line = WATCH(network->supervisor->sockets[SOCKET_BROKER], on_message, network);
    return resolver_begin(network) && loop_want(&line, EPOLLIN);
}

void brokered_finish(void)
{
    while (is_ready(POLLIN))
        on_message(line.owner);
    loop_close(&line);
}
