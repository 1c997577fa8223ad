#include "monitor/trace/connections.h"

#include <stdio.h>

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/net/dns.h"
#include "monitor/net/lookup.h"
#include "monitor/net/private_addresses.h"
#include "monitor/trace/state.h"
#include "policy/grant/judge.h"

enum { DIALS_MAX = 256, STATE_LISTENING = 0x0a };

static void read_listeners(const char *table, Ports *ports)
{
    const char *text = read_small_file(AT_FDCWD, table);
    Strings lines = text_split(text ? text : "", "\n");
    EACH (line, lines) {
        Strings fields = text_split(*line, " :"); /* slot, address, port, peer, port, state */
        if (fields.count > 5 && strtol(fields.at[5], NULL, 16) == STATE_LISTENING)
            ports->host_listens[(uint16_t)strtol(fields.at[2], NULL, 16)] = true;
    }
}

void connections_open(Connections *connections)
{
    connections->ports = arena_alloc(sizeof *connections->ports);
    const void *mark = arena_mark();
    read_listeners("/proc/net/tcp", connections->ports);
    read_listeners("/proc/net/tcp6", connections->ports);
    arena_release(mark);
}

static void note_datagram(Connections *connections, const Call *call)
{
    Question question;
    if (!dns_parse(call->dial.datagram, call->dial.length, &question))
        connections->why_no_list =
            "it sent a datagram that is no DNS query, and a list carries only TCP";
    else if (connections->names.count == DIALS_MAX)
        connections->why_no_list = "it looked up too many names to list";
    else if (*question.name && !strings_have(connections->names, question.name))
        PUSH(connections->names, text_format("%s", question.name));
}

static void remember(Connections *connections, Endpoint endpoint)
{
    EACH (known, connections->dialled)
        if (known->port == endpoint.port && address_equal(&known->address, &endpoint.address))
            return;
    if (connections->dialled.count < DIALS_MAX)
        PUSH(connections->dialled, endpoint);
    else
        connections->why_no_list = "it connected to too many addresses to list";
}

static void refuse_hosts_port(Tracer *tracer, Endpoint endpoint)
{
    const Grant *grant = tracer->sandbox->grant;
    unsigned port = endpoint.port;
    char target[32];
    if (network_find(grant->granted.network, "localhost", port) ||
        network_find(grant->granted.network, address_show(&endpoint.address).text, port))
        return;
    snprintf(target, sizeof target, "localhost:%u", port);
    attempts_add(tracer->denied, (Attempt){"connect", target,
                                           grant_why_no_host(grant, "localhost", port), "network"});
}

void connections_note(Tracer *tracer, const Call *call)
{
    Connections *connections = &tracer->connections;
    if (call->dial.kind == DIAL_DATAGRAM)
        note_datagram(connections, call);
    if (call->dial.kind != DIAL_BIND && call->dial.kind != DIAL_STREAM)
        return;
    Endpoint endpoint = endpoint_from((const struct sockaddr *)&call->dial.address);
    bool is_local = address_is_loopback(&endpoint.address);
    if (call->dial.kind == DIAL_BIND) {
        connections->ports->command_binds[endpoint.port] = true;
        return;
    }
    if (is_local && (connections->ports->command_binds[endpoint.port] ||
                     !connections->ports->host_listens[endpoint.port]))
        return;
    if (network_mode(tracer->sandbox->grant->granted.network) == NETWORK_HOST)
        remember(connections, endpoint);
    else if (is_local)
        refuse_hosts_port(tracer, endpoint);
}

/* Any name in /etc/hosts may have been meant too, and no query would have shown it. */
static Strings candidate_names(const Connections *connections)
{
    const char *text = read_small_file(AT_FDCWD, "/etc/hosts");
    Strings names = {0}, lines = text_data_lines(text ? text : "");
    EACH (name, connections->names)
        PUSH(names, *name);
    EACH (line, lines) {
        Strings words = text_split(text_copy(*line, strcspn(*line, "#")), " \t");
        Address address;
        bool was_dialled = false;
        EACH (endpoint, connections->dialled)
            was_dialled |= words.count && address_parse(words.at[0], &address) &&
                           address_equal(&address, &endpoint->address);
        for (size_t i = 1; was_dialled && !address_is_loopback(&address) && i < words.count; i++)
            PUSH(names, words.at[i]);
    }
    return names;
}

/* The names are looked up again. One that now leads elsewhere is taken to have meant the
 * connections that no other name explains. */
bool connections_hosts(const Connections *connections, const Grant *grant, Strings *hosts)
{
    Strings names = candidate_names(connections), moved = {0};
    bool is_named[DIALS_MAX] = {0};
    const char *why_no_list = connections->why_no_list;
    EACH (name, names) {
        Addresses addresses = {0};
        host_look_up(*name, &addresses);
        size_t known = hosts->count;
        EACH (endpoint, connections->dialled) {
            if (!addresses_have(&addresses, &endpoint->address))
                continue;
            is_named[endpoint - connections->dialled.at] |= strings_have(connections->names, *name);
            const char *class = private_address_class(grant, *endpoint);
            if (class)
                why_no_list = text_format("%s leads to %s, which is %s; with that address in a "
                                          "ceiling's `private_networks`, a list would do",
                                          *name, address_show(&endpoint->address).text, class);
            PUSH(*hosts, host_and_port(*name, endpoint->port));
        }
        if (addresses.count && hosts->count == known && strings_have(connections->names, *name))
            PUSH(moved, *name);
    }
    EACH (endpoint, connections->dialled) {
        bool is_local = address_is_loopback(&endpoint->address);
        if (is_named[endpoint - connections->dialled.at])
            continue;
        if (is_local || !moved.count)
            PUSH(*hosts,
                 host_and_port(is_local ? "localhost" : address_show(&endpoint->address).text,
                               endpoint->port));
        for (size_t i = 0; !is_local && i < moved.count; i++)
            PUSH(*hosts, host_and_port(moved.at[i], endpoint->port));
    }
    if (why_no_list)
        warning("the declaration has `network: true` in place of a host list, because %s",
                why_no_list);
    return !why_no_list;
}
