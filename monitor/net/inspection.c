#include "monitor/net/inspection.h"

#include <stdio.h>
#include <sys/ioctl.h>

#include "base/error.h"
#include "monitor/net/answers.h"
#include "monitor/net/denials.h"
#include "monitor/net/readers.h"
#include "policy/keys/http.h"

enum { RECORD_ALERT = 21, RECORD_HANDSHAKE = 22, TLS_MAJOR_VERSION = 3 };

Inspection inspection_begin(const Network *network, const Route *route)
{
    bool is_read = route && (route->is_by_name || network->interceptor.wants);
    return (Inspection){.route = route ? *route : (Route){.host = ""},
                        .allowance = is_read ? 0 : UINT64_MAX,
                        .expected = THEN_ANYTHING};
}

static Ruling allow(Inspection *inspection, uint64_t count)
{
    inspection->allowance = count;
    return CLIENT_PASSES;
}

static Ruling allow_unread(const Network *network, Inspection *inspection)
{
    const Interceptor *interceptor = &network->interceptor;
    if (interceptor->note_unread)
        interceptor->note_unread(interceptor->owner, inspection->route.dialled);
    return allow(inspection, UINT64_MAX);
}

static Ruling refuse(Network *network, const Inspection *inspection, const char *reason)
{
    network_deny(network, inspection->route.host, inspection->route.dialled.port, NULL, reason);
    return CLIENT_REFUSED;
}

/* What cannot be read is refused only where the name is all that allows the connection. */
static Ruling rule_on_unreadable(Network *network, Inspection *inspection, const char *reason)
{
    return inspection->route.is_by_name ? refuse(network, inspection, reason)
                                        : allow_unread(network, inspection);
}

static bool may_state(Network *network, const Route *route, const char *name, unsigned port)
{
    if (!*name || text_equal(name, address_show(&route->dialled.address).text))
        return true;
    bool is_granted = network_find(network->grant->granted.network, name, port);
    if (is_granted && network_intercepts(network, name, port)) {
        network_deny(network, name, port, NULL,
                     "cordon must read its requests, so it needs a connection of its own, made by "
                     "that name");
        return false;
    }
    if (is_granted)
        network_note_use(network, name, port);
    else if (route->is_by_name)
        network_deny_unlisted(network, name, port);
    return is_granted || !route->is_by_name;
}

static Ruling rule_on_whole(Network *network, Inspection *inspection, const Reading *reading,
                            bool is_tls)
{
    const Route *route = &inspection->route;
    unsigned port = reading->names[1].port    ? reading->names[1].port
                    : inspection->tunnel_port ? inspection->tunnel_port
                                              : route->dialled.port;
    for (size_t i = 0; i < COUNT(reading->names); i++)
        if (!may_state(network, route, reading->names[i].text, port))
            return CLIENT_REFUSED;
    if (is_tls)
        return allow_unread(network, inspection);
    if (reading->length <= inspection->passed_length)
        return refuse(network, inspection, "the end of an HTTP request is unclear");
    uint64_t rest = reading->length - inspection->passed_length;
    inspection->tunnel_port = reading->is_connect ? port : inspection->tunnel_port;
    inspection->expected = reading->sequel;
    inspection->has_read_unit = true;
    inspection->passed_length = 0;
    return allow(inspection, rest);
}

/* A client may be waiting for the answer to these few bytes, which complete no request. */
static Ruling pass_undecided(Network *network, Inspection *inspection, const Buffer *unit)
{
    if (unit->length > sizeof inspection->passed)
        return refuse(network, inspection, "the start of an HTTP request is unclear");
    size_t fresh = unit->length - inspection->passed_length;
    memcpy(inspection->passed, unit->data, unit->length);
    inspection->passed_length = unit->length;
    return allow(inspection, fresh);
}

/* NULL unless it is one of the address's granted names. Clients know without a look-up where those
 * of the loopback lead. */
static const char *name_meant(const Network *network, const Route *route, const char *stated)
{
    Entries granted = network->grant->granted.network;
    if (network_gave(network, stated, route->dialled))
        return stated;
    if (!host_is_loopback(route->host) || !host_is_loopback(stated))
        return NULL;
    const char *name = host_is_localhost(stated) ? stated : "localhost";
    return network_find(granted, name, route->dialled.port) ? name : NULL;
}

/* Settles which of the address's names is meant. The interceptor answers a wrong Host itself. */
static bool is_intercepted(const Network *network, Inspection *inspection, const Reading *reading,
                           bool is_tls)
{
    Route *route = &inspection->route;
    const char *name = reading->names[0].text;
    if (inspection->has_read_unit || reading->kind == READING_PARTIAL)
        return false;
    const char *meant = name_meant(network, route, name);
    if (meant)
        snprintf(route->host, sizeof route->host, "%.*s", HOST_MAX_LENGTH, meant);
    return !inspection->passed_length &&
           network_intercepts(network, route->host, route->dialled.port) &&
           (!is_tls || !*name || text_equal(name, route->host) || !route->is_by_name ||
            network_find(network->grant->granted.network, name, route->dialled.port));
}

static bool starts_as_tls(const Inspection *inspection, const Buffer *unit)
{
    return inspection->expected == THEN_ANYTHING &&
           (unit->data[0] == RECORD_HANDSHAKE || unit->data[0] == RECORD_ALERT) &&
           (unit->length == 1 || unit->data[1] == TLS_MAJOR_VERSION);
}

/* Some servers take the end of the stream for the end of a head. */
static bool read_unit(const Inspection *inspection, Buffer *unit, bool has_ended, Reading *reading)
{
    if (starts_as_tls(inspection, unit))
        return read_hello(unit->data, unit->length, reading);
    if (inspection->expected == THEN_CHUNK)
        return read_http(UNIT_CHUNK, unit->data, unit->length, reading);
    if (!read_http(UNIT_REQUEST, unit->data, unit->length, reading))
        return false;
    if (!has_ended || reading->kind != READING_PARTIAL)
        return true;
    buffer_add_text(unit, "\r\n\r\n");
    return read_http(UNIT_REQUEST, unit->data, unit->length, reading);
}

static Ruling rule(Network *network, Inspection *inspection, Buffer *unit, bool has_ended)
{
    Reading reading;
    bool is_tls = starts_as_tls(inspection, unit);
    if (!read_unit(inspection, unit, has_ended, &reading)) {
        network_warn("a connection was reset, since its name cannot be read: %s", error_message());
        return refuse(network, inspection, "the name that it states cannot be read");
    }
    if (reading.kind == READING_PARTIAL && unit->length < UNIT_MAX_SIZE && !has_ended)
        return CLIENT_WAITS;
    if (reading.kind == READING_PARTIAL)
        reading.kind =
            unit->length < UNIT_MAX_SIZE && (is_tls || inspection->expected == THEN_CHUNK)
                ? READING_WHOLE /* cut short, so that no server acts on it */
                : READING_MALFORMED;
    if (is_intercepted(network, inspection, &reading, is_tls))
        return CLIENT_INTERCEPTED;
    if (reading.kind == READING_WHOLE)
        return rule_on_whole(network, inspection, &reading, is_tls || !reading.length);
    if (reading.kind == READING_UNDECIDED)
        return pass_undecided(network, inspection, unit);
    if (reading.kind == READING_OTHER && inspection->expected == THEN_ANYTHING)
        return allow_unread(network, inspection);
    return rule_on_unreadable(network, inspection,
                              is_tls ? "its ClientHello is malformed, or over 64 KiB"
                                     : "an HTTP request is malformed, or its head is over 64 KiB");
}

Ruling inspection_rule(Network *network, Inspection *inspection, int client, const char *bytes,
                       size_t length)
{
    /* Bytes may have come with the end, after those shown. */
    int unread = 0;
    bool has_ended =
        peer_has_ended(client) && ioctl(client, FIONREAD, &unread) == 0 && (size_t)unread <= length;
    if (length == inspection->held && !has_ended)
        return CLIENT_WAITS;
    AUTO_BUFFER unit = {0};
    buffer_add(&unit, inspection->passed, inspection->passed_length);
    buffer_add(&unit, bytes, length);
    Ruling ruling = rule(network, inspection, &unit, has_ended);
    inspection->held = ruling == CLIENT_WAITS ? length : 0;
    inspection->is_refused = ruling == CLIENT_REFUSED;
    return ruling;
}
