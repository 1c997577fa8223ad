#include "monitor/net/dns_streams.h"

#include <arpa/nameser.h>
#include <errno.h>

#include "base/error.h"
#include "monitor/net/listeners.h"
#include "monitor/net/resolver.h"

enum { STREAMS_MAX = 128 };

typedef struct {
    Network *network; /* NULL if the slot is free */
    uint64_t ticket;  /* a later stream in this slot has another */
    Watch watch;
    unsigned char bytes[NS_INT16SZ + QUERY_MAX_SIZE];
    size_t length, unanswered;
} Stream;

static Stream streams[STREAMS_MAX];
static uint64_t accepted;

static void hang_up(Stream *stream)
{
    if (stream->network)
        loop_close(&stream->watch);
    stream->network = NULL;
}

static void hang_up_if_done(Stream *stream)
{
    if (!stream->watch.events && !stream->unanswered)
        hang_up(stream);
}

/* A client that lets its socket fill up with replies is dropped. */
static void send_reply(const ReplyPath *path, const unsigned char *packet, size_t length)
{
    Stream *stream = &streams[path->ticket % STREAMS_MAX];
    unsigned char framed[NS_INT16SZ + NS_PACKETSZ] = {(unsigned char)(length >> 8),
                                                      (unsigned char)length};
    if (!stream->network || stream->ticket != path->ticket)
        return;
    memcpy(framed + NS_INT16SZ, packet, length);
    length += NS_INT16SZ;
    stream->unanswered--;
    if (send(stream->watch.fd, framed, length, MSG_NOSIGNAL) != (ssize_t)length)
        hang_up(stream);
    hang_up_if_done(stream);
}

static size_t message_end(const Stream *stream)
{
    return NS_INT16SZ +
           (stream->length < NS_INT16SZ ? 0 : (size_t)stream->bytes[0] << 8 | stream->bytes[1]);
}

static void on_bytes(void *owner)
{
    Stream *stream = owner;
    ssize_t got = recv(stream->watch.fd, stream->bytes + stream->length,
                       message_end(stream) - stream->length, 0);
    if (got <= 0) {
        if (got == 0 || errno != EAGAIN)
            loop_want(&stream->watch, 0);
        hang_up_if_done(stream);
        return;
    }
    stream->length += (size_t)got;
    size_t end = message_end(stream);
    if (end > sizeof stream->bytes)
        hang_up(stream);
    if (stream->length < end)
        return;
    stream->length = 0;
    stream->unanswered++;
    if (!resolver_ask(stream->network, stream->bytes + NS_INT16SZ, end - NS_INT16SZ,
                      &(ReplyPath){send_reply, stream->ticket}))
        hang_up(stream);
}

/* A free slot, or else the oldest stream's. */
static Stream *vacant_stream(void)
{
    Stream *oldest = streams;
    for (Stream *stream = streams; stream < streams + STREAMS_MAX; stream++) {
        if (!stream->network)
            return stream;
        oldest = stream->ticket < oldest->ticket ? stream : oldest;
    }
    hang_up(oldest);
    return oldest;
}

void dns_streams_accept(Network *network, int client, Endpoint)
{
    Stream *stream = vacant_stream();
    *stream = (Stream){network, ++accepted * STREAMS_MAX + (uint64_t)(stream - streams),
                       WATCH(client, on_bytes, stream)};
    if (!loop_want(&stream->watch, EPOLLIN))
        hang_up(stream);
}

/* A grant of "*:53" has taken that port on every address. */
bool dns_streams_begin(Network *network)
{
    return listener_adopt(network, network->supervisor->sockets[SOCKET_TCP],
                          endpoint_at(RESOLVER_ADDRESS, NS_DEFAULTPORT), dns_streams_accept) ||
           errno == EADDRINUSE || fail_errno("cannot start the resolver");
}

/* Slots fill from the first, and merely looking at the others would cost page faults. */
void dns_streams_finish(void)
{
    for (size_t i = 0; i < STREAMS_MAX && i < accepted; i++)
        hang_up(&streams[i]);
}
