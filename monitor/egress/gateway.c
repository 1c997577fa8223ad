#include "monitor/egress/gateway.h"

#include <poll.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/warning.h"
#include "ipc/gateway.h"
#include "monitor/net/relay.h"
#include "monitor/plan/trust.h"
#include "monitor/secrets/stand_in.h"

enum {
    PATIENCE_MS = 20000,
    CLOSING_PATIENCE_MS = 5000,
    LARGEST_NOTE = 8192,
    MOST_WARNINGS = 16,
};

static const char CONTEXT[] = "hidden secrets and `http` rules";

struct Gateway {
    Worker worker;
    Network *network;
    Watch channel, timer;
    HiddenSecrets secrets;
    HttpLists lists;
    Trust trust;
    Buffer roots; /* freed once the worker has them */
    bool awaits_store, has_warned_of_fronting;
    Connection *links[GATEWAY_MOST_LINKS];
    size_t link_count;
    Strings warnings;
};

static GatewaySpec describe(const Gateway *gateway, const Grant *grant)
{
    GatewaySpec spec = {0};
    EACH (hidden, gateway->secrets) {
        GatewaySecret secret = {hidden->name, stand_in_value(hidden), .headers = hidden->headers};
        if (!secret.value)
            continue;
        secret.stand_in = stand_in_of(gateway->secrets, secret.value);
        EACH (site, hidden->sites)
            PUSH(secret.sites, site_show(*site));
        PUSH(spec.secrets, secret);
    }
    EACH (list, grant->granted.http)
        PUSH(spec.rule_lists, list->words);
    return spec;
}

static bool expect(Gateway *gateway, GatewayMessage kind, Message *message)
{
    return (channel_receive(gateway->worker.channel, GATEWAY_LARGEST_STORE, message,
                            clock_ms() + PATIENCE_MS) &&
            message->kind == kind) ||
           worker_reject(&gateway->worker);
}

/* A failure shows when the worker is next heard. */
static void send_early(const Gateway *gateway, GatewayMessage kind, const Buffer *body, int fd)
{
    channel_send(gateway->worker.channel, kind, body, fd, clock_ms() + PATIENCE_MS);
}

static void send_roots(Gateway *gateway)
{
    if (gateway->roots.length && gateway->worker.pid)
        send_early(gateway, GATEWAY_ROOTS, &gateway->roots, -1);
    buffer_free(&gateway->roots);
}

static void ask_for_java_store(Gateway *gateway, size_t index)
{
    AUTO_FD file = open(gateway->trust.java_stores.at[index], O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        send_early(gateway, GATEWAY_MAKE_JAVA_STORE, NULL, file);
    gateway->awaits_store = file >= 0;
}

static bool receive_java_store(Gateway *gateway, size_t index, Message *reply)
{
    if (gateway->awaits_store && !expect(gateway, GATEWAY_JAVA_STORE, reply))
        return false;
    if (gateway->awaits_store && reply->body.length)
        return true;
    warning("%s is encrypted or unreadable, so Java trusts the system's roots in its place; put "
            "what else it holds in cordon's SSL_CERT_FILE, or convert it to JKS",
            gateway->trust.java_stores.at[index]);
    send_roots(gateway);
    send_early(gateway, GATEWAY_MAKE_JAVA_STORE, NULL, -1);
    return expect(gateway, GATEWAY_JAVA_STORE, reply);
}

/* The worker loads its libraries and makes the authority while the sandbox is built. */
static bool launch(Gateway *gateway, const Grant *grant)
{
    GatewaySpec spec = describe(gateway, grant);
    AUTO_MESSAGE(setup);
    wire_gateway_spec(&WIRE_WRITING(&setup.body), &spec);
    gateway->worker.setup = &setup;
    bool is_launched = worker_launch(&gateway->worker, clock_ms() + PATIENCE_MS);
    gateway->worker.setup = NULL;
    gateway->trust.java_stores = trust_java_stores(grant);
    if (is_launched && gateway->trust.java_stores.count)
        ask_for_java_store(gateway, 0);
    return is_launched && trust_read_roots(&gateway->roots);
}

static bool await_ready(Gateway *gateway)
{
    return worker_await_ready(&gateway->worker, clock_ms() + PATIENCE_MS);
}

static bool fill_trust(Gateway *gateway, const Supervisor *supervisor)
{
    AUTO_MESSAGE(reply);
    if (!await_ready(gateway) || !expect(gateway, GATEWAY_AUTHORITY, &reply) ||
        !trust_fill_bundle(supervisor->sandbox, supervisor->root, &reply.body, &gateway->roots))
        return false;
    for (size_t i = 0; i < gateway->trust.java_stores.count; i++) {
        if (i > 0)
            ask_for_java_store(gateway, i);
        if (!receive_java_store(gateway, i, &reply) ||
            !trust_fill_java_store(supervisor->sandbox, supervisor->root, i, &reply.body))
            return false;
    }
    return true;
}

bool gateway_open(Gateway **opened, SandboxNeeds *needs)
{
    const Grant *grant = needs->grant;
    if (!hidden_needs_gateway(grant))
        return true;
    Gateway *gateway = *opened = arena_alloc(sizeof *gateway);
    gateway->worker.kind = WORKER_GATEWAY;
    gateway->channel.fd = gateway->timer.fd = -1;
    gateway->secrets = hidden_secrets(grant);
    gateway->lists = http_lists_of(grant->granted.http);
    needs->trust = &gateway->trust;
    return launch(gateway, grant) || fail_in("%s", CONTEXT);
}

bool gateway_rehearse(SandboxNeeds *needs)
{
    Gateway *gateway = NULL;
    bool is_possible = gateway_open(&gateway, needs) &&
                       (!gateway || await_ready(gateway) || fail_in("%s", CONTEXT));
    gateway_close(gateway);
    return is_possible;
}

static void release(Gateway *gateway, size_t id)
{
    relay_release(gateway->links[id]);
    gateway->links[id] = NULL;
    gateway->link_count--;
}

void gateway_close(Gateway *gateway)
{
    if (!gateway)
        return;
    loop_want(&gateway->channel, 0);
    loop_close(&gateway->timer);
    worker_stop(&gateway->worker);
    buffer_free(&gateway->roots);
    for (size_t id = 0; gateway->link_count; id++)
        if (gateway->links[id])
            release(gateway, id);
}

/* Another gateway would have another authority, which the command does not trust. */
static void give_up(Gateway *gateway)
{
    warning("the worker that ends TLS has failed, so the hosts with a hidden secret or an `http` "
            "rule are cut off");
    gateway_close(gateway);
}

static void warn(Gateway *gateway, const char *text)
{
    if (gateway->warnings.count > MOST_WARNINGS || strings_have(gateway->warnings, text))
        return;
    PUSH(gateway->warnings, text_format("%s", text));
    warning("%s", gateway->warnings.count > MOST_WARNINGS
                      ? "further messages about requests are left out; see the result's `denied`"
                      : text);
}

static bool record(Gateway *gateway, uint32_t kind, const GatewayNote *note)
{
    if (kind == GATEWAY_CLOSED && note->id < GATEWAY_MOST_LINKS && gateway->links[note->id]) {
        relay_count(gateway->links[note->id], note->sent, note->received);
        release(gateway, note->id);
    } else if (kind == GATEWAY_WARNING && note->text) {
        warn(gateway, note->text);
    } else if ((kind == GATEWAY_REFUSED || kind == GATEWAY_UNRULED) && note->subject &&
               note->text) {
        AUTO_BUFFER line = {0};
        attempts_add(gateway->network->denied, (Attempt){"request", note->subject, note->text,
                                                         kind == GATEWAY_UNRULED ? "http" : NULL});
        buffer_format(&line, "refused %s: %s", note->subject, note->text);
        warn(gateway, line.data);
    } else {
        return false;
    }
    return true;
}

static void on_report(void *owner)
{
    Gateway *gateway = owner;
    AUTO_MESSAGE(message);
    GatewayNote note = {0};
    Wire wire = WIRE_READING(&message.body);
    bool is_received =
        channel_receive(gateway->worker.channel, LARGEST_NOTE, &message, clock_ms() + PATIENCE_MS);
    wire_gateway_note(&wire, &note);
    if (!is_received || !wire_is_done(&wire) || !record(gateway, message.kind, &note))
        give_up(gateway);
}

/* Takes reports while it waits, since the gateway may itself be waiting to send one. */
static bool tell(Gateway *gateway, GatewayMessage kind, GatewayNote note, int fd)
{
    int64_t deadline_ms = clock_ms() + PATIENCE_MS;
    struct pollfd channel = {gateway->worker.channel, POLLOUT};
    AUTO_BUFFER body = {0};
    wire_gateway_note(&WIRE_WRITING(&body), &note);
    while (gateway->worker.pid && poll(&channel, 1, 0) == 0 &&
           interrupt_await(channel.fd, POLLIN | POLLOUT, deadline_ms))
        if (poll(&(struct pollfd){channel.fd, POLLIN}, 1, 0) > 0)
            on_report(gateway);
    if (gateway->worker.pid && !channel_send(channel.fd, kind, &body, fd, deadline_ms))
        give_up(gateway);
    return gateway->worker.pid;
}

static bool wants(void *owner, const char *host, unsigned port)
{
    const Gateway *gateway = owner;
    EACH (secret, gateway->secrets)
        if (sites_cover(secret->sites, (Site){host, port}))
            return true;
    return http_governs(gateway->lists, (Site){host, port});
}

static void take(void *owner, Connection *connection, int client, int server, const char *host,
                 unsigned port)
{
    Gateway *gateway = owner;
    GatewayNote note = {.port = port, .subject = host};
    send_roots(gateway);
    while (note.id < GATEWAY_MOST_LINKS && gateway->links[note.id])
        note.id++;
    if (note.id == GATEWAY_MOST_LINKS)
        warn(gateway, "connections to hosts with a hidden secret or an `http` rule were reset, "
                      "because too many were open at once");
    if (note.id < GATEWAY_MOST_LINKS && tell(gateway, GATEWAY_CLIENT, note, client) &&
        tell(gateway, GATEWAY_SERVER, note, server)) {
        gateway->links[note.id] = connection;
        gateway->link_count++;
        fd_close(&client);
        fd_close(&server);
        return;
    }
    relay_refuse(client);
    relay_refuse(server);
    relay_release(connection);
}

/* A host with rules that the server there may also serve, or NULL. Under "*" the command can pick
 * any address, and a CDN serves its sites at all of them. */
static const char *frontable_host(const Gateway *gateway, Endpoint dialled)
{
    const Network *network = gateway->network;
    EACH (answer, network->answered)
        if (addresses_have(&answer->addresses, &dialled.address) &&
            http_governs(gateway->lists, (Site){answer->name, dialled.port}))
            return answer->name;
    if (address_is_loopback(&dialled.address) ||
        !network_find(network->grant->granted.network, "*", dialled.port))
        return NULL;
    EACH (rules, gateway->lists)
        EACH (rule, *rules)
            if (!host_is_loopback(rule->site.host) &&
                http_governs(gateway->lists, (Site){rule->site.host, dialled.port}))
                return rule->site.host;
    return NULL;
}

/* Until such a connection is made the rules have held, and there is nothing to say. */
static void note_unread(void *owner, Endpoint dialled)
{
    Gateway *gateway = owner;
    const char *host = gateway->has_warned_of_fronting ? NULL : frontable_host(gateway, dialled);
    if (!host)
        return;
    gateway->has_warned_of_fronting = true;
    warning("the `http` rules cannot be held on a connection to another host, whose server may "
            "also serve %s; give that host a rule too, or narrow `network`",
            host);
}

static void stop_waiting(void *owner)
{
    loop_close(&((Gateway *)owner)->timer);
}

static bool is_delivering(const void *subject)
{
    const Gateway *gateway = subject;
    return gateway->link_count && gateway->timer.fd >= 0;
}

static void finish(void *owner)
{
    Gateway *gateway = owner;
    if (gateway->link_count && tell(gateway, GATEWAY_FINISH, (GatewayNote){0}, -1) &&
        loop_set_timer(&gateway->timer, CLOSING_PATIENCE_MS))
        supervisor_linger(gateway->network->supervisor, is_delivering, gateway);
    if (gateway->link_count)
        warning("some of what the command sent may not have been delivered, because its peer did "
                "not take it");
    gateway_close(gateway);
}

bool gateway_begin(Gateway *gateway, Network *network)
{
    if (!gateway)
        return true;
    if (!fill_trust(gateway, network->supervisor))
        return fail_in("%s", CONTEXT);
    gateway->network = network;
    gateway->channel = WATCH(gateway->worker.channel, on_report, gateway);
    gateway->timer = WATCH(-1, stop_waiting, gateway);
    network->interceptor = (Interceptor){wants, take, note_unread, finish, gateway};
    return loop_want(&gateway->channel, EPOLLIN) || fail_errno("cannot watch the gateway");
}
