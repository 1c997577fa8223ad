#include "broker/way_out.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/fd.h"

enum { BACKLOG = 8, PATIENCE_MS = 2000 };

static int channel = -1;
static AnswerHandler *on_answer;

void way_out_begin(int monitor, AnswerHandler *handler)
{
    channel = monitor;
    on_answer = handler;
}

static BrokerMessageKind receive(void)
{
    AUTO_MESSAGE(message);
    uint64_t asker;
    if (channel < 0 ||
        !channel_receive(channel, sizeof asker + LONGEST_DATAGRAM, &message, NO_DEADLINE)) {
        fd_close(&channel);
        return BROKER_NO;
    }
    if (message.kind == BROKER_ANSWER && message.body.length > sizeof asker) {
        memcpy(&asker, message.body.data, sizeof asker);
        on_answer(asker, message.body.data + sizeof asker, message.body.length - sizeof asker);
    }
    return message.kind;
}

void way_out_hear(void)
{
    if (poll(&(struct pollfd){channel, POLLIN}, 1, 0) > 0)
        receive();
}

static bool tell(BrokerMessageKind kind, void *bytes, size_t length, int fd)
{
    return channel_send(channel, kind, &(Buffer){bytes, length}, fd, NO_DEADLINE);
}

void way_out_ask(uint64_t asker, const void *query, size_t length)
{
    char bytes[sizeof asker + LONGEST_DATAGRAM];
    memcpy(mempcpy(bytes, &asker, sizeof asker), query, length);
    tell(BROKER_QUERY, bytes, sizeof asker + length, -1);
}

bool way_out_is_open(Place place)
{
    BrokerMessageKind kind =
        tell(BROKER_MAY_DIAL, &place, sizeof place, -1) ? BROKER_ANSWER : BROKER_NO;
    while (kind == BROKER_ANSWER)
        kind = receive();
    return kind == BROKER_YES;
}

int way_out_open_gate(bool is_ipv4)
{
    int family = is_ipv4 ? AF_INET : AF_INET6;
    AUTO_FD gate = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return gate >= 0 && place_bind(gate, family, place_on_loopback(is_ipv4, 0)) &&
                   listen(gate, BACKLOG) == 0
               ? fd_take(&gate)
               : -1;
}

/* Any process of the host could have come to the gate first. */
bool way_out_hand_over(int gate, int client, Place place)
{
    Place expected = place_bound(client);
    while (poll(&(struct pollfd){gate, POLLIN}, 1, PATIENCE_MS) > 0) {
        Name name = {.ipv6 = {0}};
        AUTO_FD far =
            accept4(gate, &name.any, &(socklen_t){sizeof name}, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (far < 0)
            return false;
        if (place_equal(place_of(&name), expected))
            return tell(BROKER_DIAL, &place, sizeof place, far);
    }
    return errno = ETIMEDOUT, false;
}
