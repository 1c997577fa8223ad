#include "worker/carry.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "worker/handshake.h"
#include "worker/protocols.h"

enum { ROUNDS_PER_TURN = 16, TLS_HANDSHAKE_RECORD = 0x16 };

static bool is_at_web_port(const GatewayLink *link)
{
    return link->origin.site.port == 80 || link->origin.site.port == 443;
}

static void sniff(GatewayLink *link)
{
    char byte;
    ssize_t count = recv(link->client.fd, &byte, 1, MSG_PEEK);
    if (count > 0 && byte == TLS_HANDSHAKE_RECORD)
        handshake_begin(link);
    else if (count >= 0 || errno != EAGAIN || recv(link->server.fd, &byte, 1, MSG_PEEK) >= 0 ||
             errno != EAGAIN)
        link->stage = LINK_OPEN;
}

/* A method, and on the same line the version, as far as the bytes go. */
static bool may_be_http(const Buffer *in)
{
    const char *line = in->data + strspn(in->data, "\r\n");
    size_t method = strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-"), length = strcspn(line, "\n");
    if (line + method == in->data + in->length)
        return true;
    return method && line[method] == ' ' &&
           (line + length == in->data + in->length || memmem(line, length, " HTTP/", 6));
}

/* An HTTP/2 server may send its settings before the client's preface has come. */
static bool has_spoken_first(const Peer *server)
{
    enum { TYPE_OFFSET = 3 };
    const Buffer *in = &server->in;
    bool may_be_settings =
        !in->length ||
        (!*in->data && (in->length <= TYPE_OFFSET || in->data[TYPE_OFFSET] == NGHTTP2_SETTINGS));
    return server->has_ended || !may_be_settings;
}

/* NULL while it is too early to tell. Only where no rule applies may another protocol pass. */
static const Protocol *recognise(GatewayLink *link)
{
    static const char preface[] = "PRI * HTTP/2.0";
    const Buffer *in = &link->client.in;
    bool needs_http = link->origin.has_rules || link->failure || is_at_web_port(link);
    if (handshake_chose_http2(link))
        return &protocol_http2;
    if (!in->length && (link->failure || !has_spoken_first(&link->server)))
        return NULL;
    if (!in->length && needs_http) {
        if (link->server.in.length && !is_at_web_port(link))
            link_refuse(link, NULL, "only HTTP may go to a host with `http` rules");
        link->stage = LINK_DRAINING;
        return NULL;
    }
    if (!in->length)
        return &protocol_tunnel;
    if (!link->failure && memcmp(in->data, preface, MIN(in->length, strlen(preface))) == 0)
        return in->length < strlen(preface) ? NULL : &protocol_http2;
    return needs_http || may_be_http(in) ? &protocol_http1 : &protocol_tunnel;
}

/* Closing a socket with unread input would reset it, and the client might miss its answer. */
static bool drain(GatewayLink *link)
{
    bool has_changed = peer_read(&link->client);
    buffer_free(&link->client.in);
    has_changed |= peer_write(&link->client);
    peer_shut(&link->client);
    return has_changed;
}

static bool relay(GatewayLink *link)
{
    bool has_changed = peer_read(&link->client);
    has_changed |= peer_read(&link->server);
    if (!link->protocol && (link->protocol = recognise(link)))
        link->state = link->protocol->open(link);
    if (link->protocol && link->stage == LINK_OPEN)
        has_changed |= link->protocol->step(link);
    has_changed |= peer_write(&link->server);
    has_changed |= peer_write(&link->client);
    return has_changed || link->stage != LINK_OPEN;
}

/* For a link that can do no more for now. */
static bool is_done(GatewayLink *link, bool is_closing)
{
    Peer *client = &link->client, *server = &link->server;
    if (link->stage != LINK_OPEN && link->stage != LINK_DRAINING)
        return link->stage == LINK_FAILED || is_closing;
    if (link->stage == LINK_DRAINING)
        return is_closing || (client->has_ended && client->is_shut);
    if (server->out.length)
        return false;
    if (!client->has_ended)
        return is_closing && client->in.length;
    /* A client that has only finished sending still gets its responses. */
    if (is_closing || client->is_broken || client->is_shut || !link->protocol || link->failure ||
        link->protocol == &protocol_http2)
        return true;
    if (!client->in.length || server->written == 0)
        peer_shut(server);
    return false;
}

static void free_if_empty(Buffer *buffer)
{
    if (!buffer->length)
        buffer_free(buffer);
}

Carried link_carry(GatewayLink *link, bool is_closing)
{
    if (link->stage == LINK_NEW)
        sniff(link);
    handshake_step(link);
    for (int round = 0; link->stage == LINK_OPEN || link->stage == LINK_DRAINING; round++) {
        if (round == ROUNDS_PER_TURN)
            return CARRY_HAS_MORE;
        if (!(link->stage == LINK_OPEN ? relay : drain)(link))
            break;
    }
    Peer *peers[] = {&link->client, &link->server};
    for (size_t i = 0; i < COUNT(peers); i++) {
        free_if_empty(&peers[i]->in);
        free_if_empty(&peers[i]->out);
    }
    return is_done(link, is_closing) ? CARRY_IS_DONE : CARRY_WAITS;
}

void link_free(GatewayLink *link)
{
    if (link->protocol)
        link->protocol->close(link->state);
    if (link->stage == LINK_OPEN && !link->client.is_broken)
        peer_shut(&link->server);
    peer_close(&link->client, link->stage == LINK_FAILED);
    peer_close(&link->server, link->stage == LINK_FAILED);
    free(link->failure);
    free(link);
}
