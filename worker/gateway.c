/* The gateway: carries the connections to hosts that have a hidden secret or an `http` rule. It is
 * handed both sockets of each, so it need not and cannot dial. */
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>

#include "base/error.h"
#include "base/fd.h"
#include "worker/authority.h"
#include "worker/carry.h"
#include "worker/java_store.h"
#include "worker/roots.h"
#include "worker/worker.h"

enum { EVENTS_PER_TURN = 64, CHANNEL = UINT32_MAX };

static Buffer spec_bytes;
static GatewaySpec spec;
static GatewayLink *links[GATEWAY_MOST_LINKS];
static int events = -1, next_client = -1;
static bool is_closing;

bool gateway_prepare(Message *setup)
{
    spec_bytes = setup->body;
    setup->body = (Buffer){0};
    Wire wire = WIRE_READING(&spec_bytes);
    wire_gateway_spec(&wire, &spec);
    if (!wire_is_done(&wire))
        return fail("the gateway was not told its job");
    if (!library_load_openssl() || !library_load_http_parser() || !library_load_nghttp2() ||
        !authority_create())
        return false;
    requests_prepare(&spec);
    events = epoll_create1(EPOLL_CLOEXEC);
    return (events >= 0 && signal(SIGPIPE, SIG_IGN) != SIG_ERR) ||
           fail_errno("cannot start the gateway");
}

/* Each event names a link and one of its two peers. Changing a watch makes it fire again. */
static bool watch(const GatewayLink *link, int how)
{
    struct epoll_event client = {EPOLLIN | EPOLLOUT | EPOLLET, .data.u32 = 2 * link->id};
    struct epoll_event server = {client.events, .data.u32 = 2 * link->id + 1};
    return epoll_ctl(events, how, link->client.fd, &client) == 0 &&
           epoll_ctl(events, how, link->server.fd, &server) == 0;
}

/* The monitor may not have closed its copies yet, so closing alone would not end the watch. */
static void end_link(GatewayLink *link)
{
    GatewayNote note = {link->id, .sent = link->server.written, .received = link->server.read};
    watch(link, EPOLL_CTL_DEL);
    links[link->id] = NULL;
    link_free(link);
    link_report(GATEWAY_CLOSED, note);
}

static void carry(GatewayLink *link)
{
    Carried carried = link_carry(link, is_closing);
    if (carried == CARRY_IS_DONE || (carried == CARRY_HAS_MORE && !watch(link, EPOLL_CTL_MOD)))
        end_link(link);
}

static bool add_link(Message *message)
{
    GatewayNote note = {0};
    Wire wire = WIRE_READING(&message->body);
    wire_gateway_note(&wire, &note);
    if (!wire_is_done(&wire) || note.id >= COUNT(links) || links[note.id])
        return false;
    GatewayLink *link = links[note.id] = must_have(malloc(sizeof *link));
    *link = (GatewayLink){
        .id = note.id,
        .client = {fd_take(&next_client), .can_read = true, .can_write = true},
        .server = {fd_take(&message->fd), .can_read = true, .can_write = true},
    };
    snprintf(link->host, sizeof link->host, "%s", note.subject);
    link->origin = origin_of((Site){link->host, note.port});
    if (!watch(link, EPOLL_CTL_ADD))
        end_link(link);
    return true;
}

static bool send_java_store(int channel, int file)
{
    AUTO_BUFFER store = {0};
    return java_store_make(file, &store) &&
           channel_send(channel, GATEWAY_JAVA_STORE, &store, -1, NO_DEADLINE);
}

static bool obey(int channel)
{
    AUTO_MESSAGE(message);
    if (!channel_receive(channel, GATEWAY_LARGEST_STORE, &message, NO_DEADLINE))
        return false;
    if (message.kind == GATEWAY_ROOTS)
        return roots_add(message.body.data), true;
    if (message.kind == GATEWAY_MAKE_JAVA_STORE)
        return send_java_store(channel, message.fd);
    if (message.kind == GATEWAY_SERVER)
        return add_link(&message);
    fd_close(&next_client);
    next_client = fd_take(&message.fd);
    is_closing |= message.kind == GATEWAY_FINISH;
    for (size_t id = 0; is_closing && id < COUNT(links); id++)
        if (links[id])
            carry(links[id]);
    return true;
}

static bool handle(int channel, const struct epoll_event *event)
{
    if (event->data.u32 == CHANNEL)
        return obey(channel);
    GatewayLink *link = links[event->data.u32 / 2];
    if (link) {
        Peer *peer = event->data.u32 % 2 ? &link->server : &link->client;
        peer->can_read = peer->can_write = true;
        carry(link);
    }
    return true;
}

static bool introduce(int channel)
{
    AUTO_BUFFER certificate = {0};
    buffer_add_text(&certificate, authority_certificate());
    return channel_send(channel, GATEWAY_AUTHORITY, &certificate, -1, NO_DEADLINE);
}

void gateway_run(int channel)
{
    struct epoll_event ready[EVENTS_PER_TURN] = {{EPOLLIN, .data.u32 = CHANNEL}};
    bool is_well = epoll_ctl(events, EPOLL_CTL_ADD, channel, ready) == 0 && introduce(channel);
    link_report_to(channel);
    while (is_well) {
        int count = epoll_pwait(events, ready, EVENTS_PER_TURN, -1, NULL);
        is_well = count >= 0 || errno == EINTR;
        for (int i = 0; is_well && i < count; i++) {
            const void *mark = arena_mark();
            is_well = handle(channel, &ready[i]);
            arena_release(mark);
        }
    }
}
