#include "monitor/sessions/roster.h"

#include <poll.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/warning.h"
#include "monitor/net/relay.h"
#include "monitor/sessions/bridge.h"
#include "monitor/sessions/link.h"
#include "monitor/sessions/sockets.h"

enum { LOOK_MS = 10, LOOK_EACH_MS = 5, LARGEST_HELLO = 1 << 20, MOST_EXPLAINED = 8 };
enum { REST_PER_LOOK = 9, LONGEST_REST_MS = 1000, LAST_TURNS = 256, SEND_BUFFER = 4 << 20 };

typedef struct Member {
    uint64_t id;
    Watch watch;
    int proc;          /* if it is on the session's loopback; or -1 */
    Loopback loopback; /* has an owner if it is apart */
    bool has_company, has_missed, is_leaving;
    unsigned explained[MOST_EXPLAINED];
    int turns; /* since it began to leave */
    struct Member *next;
} Member;

static struct {
    Network *network;
    Loopback loopback;
    Watch listener, look;
    Member *members;
    uint64_t last_id;
    bool publishes, is_resting;
} roster;

#define EACH_MEMBER(name) for (Member *name = roster.members; name; name = name->next)
#define SET_TEXT(field, text) snprintf(field, sizeof field, "%s", (text) ? (text) : "")

/* The holder waits for no one. A short message is sent whole or not at all. */
static void tell(Member *member, LinkKind kind, LinkNote note)
{
    Buffer body = {(char *)&note, sizeof note};
    member->has_missed |= !channel_send(member->watch.fd, kind, &body, -1, clock_ms());
}

static size_t count_sharing(void)
{
    size_t count = 0;
    EACH_MEMBER(member)
    count += member->proc >= 0;
    return count;
}

/* What cannot be traced to one command goes to all that it may be from. */
static void tell_sender(LinkKind kind, LinkNote note)
{
    uint64_t sender = roster.network->sender;
    note.is_uncertain = !sender && count_sharing() > 1;
    EACH_MEMBER(member)
    if (member->proc >= 0 && (!sender || member->id == sender))
        tell(member, kind, note);
}

static void on_refusal(Attempt attempt)
{
    LinkNote note = {0};
    SET_TEXT(note.target, attempt.target);
    SET_TEXT(note.text, attempt.reason);
    SET_TEXT(note.key, attempt.key);
    SET_TEXT(note.remedy, attempt.remedy);
    tell_sender(LINK_REFUSAL, note);
}

static void on_connection(Tally tally)
{
    LinkNote note = {.port = tally.port, .sent = tally.sent, .received = tally.received};
    SET_TEXT(note.target, tally.host);
    tell_sender(LINK_CONNECTION, note);
}

static void on_line(const char *line)
{
    LinkNote note = {0};
    line += strlen("cordon: ");
    snprintf(note.text, sizeof note.text, "%.*s", (int)strcspn(line, "\n"), line);
    tell_sender(LINK_WARNING, note);
}

static uint32_t inode_of_client(int socket, const SocketAddress *datagram_from)
{
    SocketAddress server = SOCKET_ADDRESS_EMPTY, client = datagram_from ? *datagram_from : server;
    if (getsockname(socket, &server.any, &server.length) < 0 ||
        (!datagram_from && getpeername(socket, &client.any, &client.length) < 0))
        return 0;
    return socket_table_find(roster.loopback.table, datagram_from ? IPPROTO_UDP : IPPROTO_TCP,
                             endpoint_from(&client.any), endpoint_from(&server.any));
}

/* For the lists only: all who share the relay have the same grant. */
static uint64_t identify(int socket, const SocketAddress *datagram_from)
{
    bool is_shared = count_sharing() > 1;
    uint32_t inode = is_shared ? inode_of_client(socket, datagram_from) : 0;
    EACH_MEMBER(member)
    if (member->proc >= 0 && (!is_shared || (inode && socket_is_held(member->proc, inode))))
        return member->id;
    return 0;
}

static void explain(void *owner, unsigned port, const char *reason)
{
    Member *member = owner;
    LinkNote note = {0};
    unsigned *slot = member->explained;
    while (slot < member->explained + MOST_EXPLAINED && *slot && *slot != port)
        slot++;
    if (slot == member->explained + MOST_EXPLAINED || *slot)
        return;
    *slot = port;
    snprintf(note.text, sizeof note.text,
             "port %u is not shared between this command and the rest of the session: %s", port,
             reason);
    tell(member, LINK_WARNING, note);
}

/* No event says that a server has begun to listen. Each new command gets a look before it starts;
 * for those that run already, and for published ports, there is a timer. A command can make a look
 * slow with very many sockets, so the holder rests in proportion, and stays free for the relay. */
static void look_for_servers(void *)
{
    int64_t apart = 0;
    bool has_company = roster.publishes;
    EACH_MEMBER(member)
    {
        apart += member->loopback.owner != NULL;
        has_company |= member->has_company;
    }
    int64_t began_ms = clock_ms();
    bridge_update();
    int64_t spent_ms = clock_ms() - began_ms;
    int64_t rest_ms =
        MAX(LOOK_MS + apart * LOOK_EACH_MS, MIN(spent_ms * REST_PER_LOOK, LONGEST_REST_MS));
    if (!apart || !has_company || !loop_set_timer(&roster.look, rest_ms))
        loop_close(&roster.look);
}

static void bridge_in(Member *member, Message *hello)
{
    Loopback *loopback = &member->loopback;
    LinkNote note = {0};
    *loopback = (Loopback){fd_take(&hello->fd), -1, {0}, explain};
    buffer_add(&loopback->withheld, hello->body.data + 1, hello->body.length - 1);
    if (roster.loopback.table < 0) /* again, for the cause */
        roster.loopback.table = socket_table_open(roster.loopback.namespace);
    if (roster.loopback.table >= 0 &&
        (loopback->table = socket_table_open(loopback->namespace)) >= 0) {
        loopback->owner = member;
        bridge_add(loopback);
        if (bridge_update())
            return;
    }
    snprintf(note.text, sizeof note.text,
             "this command's loopback is apart from the session's servers and published "
             "ports, as this host does not list sockets (sock_diag: %s)",
             strerror(errno));
    tell(member, LINK_WARNING, note);
}

static void on_message(void *owner)
{
    Member *member = owner;
    AUTO_MESSAGE(hello);
    if (member->id || !channel_receive(member->watch.fd, LARGEST_HELLO, &hello, clock_ms()) ||
        !hello.body.length || hello.fd < 0) {
        member->is_leaving = true;
        loop_want(&member->watch, 0);
        return;
    }
    member->id = ++roster.last_id;
    member->has_company = *hello.body.data;
    if (hello.kind == LINK_SHARING)
        member->proc = fd_take(&hello.fd);
    else
        bridge_in(member, &hello);
    look_for_servers(NULL);
    tell(member, LINK_READY, (LinkNote){0});
}

/* With no descriptor for the caller the loop would spin, so the listener rests for a turn. */
static void on_caller(void *)
{
    int fd = accept4(roster.listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) {
        loop_want(&roster.listener, 0);
        return;
    }
    Member *member = must_have(malloc(sizeof *member));
    *member = (Member){0, WATCH(fd, on_message, member), -1, {-1, -1}, .next = roster.members};
    roster.members = member;
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER}, sizeof(int));
    member->is_leaving = !loop_want(&member->watch, EPOLLIN);
}

static void dismiss(Member *member)
{
    if (member->proc >= 0)
        relay_put_on_record(roster.network, member->id);
    if (member->loopback.owner)
        bridge_remove(&member->loopback);
    if (!member->has_missed)
        tell(member, LINK_DONE, (LinkNote){0});
    buffer_free(&member->loopback.withheld);
    fd_close(&member->loopback.namespace);
    fd_close(&member->loopback.table);
    fd_close(&member->proc);
    loop_close(&member->watch);
}

/* What a command sent just before its end may still be waiting for its turn. */
static void dismiss_members(bool is_closing)
{
    for (Member **link = &roster.members, *member; (member = *link);) {
        if (!is_closing && (!member->is_leaving ||
                            (++member->turns < LAST_TURNS &&
                             poll(&(struct pollfd){loop_descriptor(), POLLIN}, 1, 0) > 0))) {
            link = &member->next;
            continue;
        }
        dismiss(member);
        *link = member->next;
        free(member);
    }
}

void roster_settle(void)
{
    dismiss_members(false);
    roster.network->sender = 0;
    /* The next command must hear the same again. Each drops its own repeats. */
    warnings_forget();
    roster.network->has_blamed_proxy = false;
    if (!roster.listener.events && !roster.is_resting)
        roster.is_resting = true;
    else if (!roster.listener.events)
        roster.is_resting = !loop_want(&roster.listener, EPOLLIN);
}

void roster_close(void)
{
    dismiss_members(true);
}

bool roster_open(const Session *session, Network *network, Attempts *denied, int namespace)
{
    const Policy *granted = &session->grant.policy;
    roster.network = network;
    roster.publishes = granted->listen.count;
    roster.loopback = (Loopback){namespace, socket_table_open(namespace)};
    roster.listener = WATCH(link_socket(session, true), on_caller, NULL);
    roster.look = WATCH(-1, look_for_servers, NULL);
    network->identify = identify;
    network->traffic.divert = on_connection;
    denied->divert = on_refusal;
    say_through(on_line);
    warnings_set_quiet(false);
    bridge_open(&roster.loopback, granted->network);
    return (roster.listener.fd >= 0 && loop_want(&roster.listener, EPOLLIN)) ||
           fail_errno("cannot listen for the session's commands");
}
