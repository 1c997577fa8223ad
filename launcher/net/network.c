#include "launcher/net/network.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/fd.h"
#include "launcher/net/dial.h"
#include "launcher/net/doors.h"
#include "launcher/net/guard.h"
#include "launcher/net/knocks.h"
#include "launcher/net/resolver.h"

enum { ANSWERS_MAX = 1024, CONNECTIONS_MAX = 8192, FIRST_UNPRIVILEGED_PORT = 1024 };

typedef struct {
    char text[HOST_MAX_LENGTH + sizeof "[]:65535"];
} Target;

static Target target_of(const char *host, unsigned port)
{
    Target target;
    snprintf(target.text, sizeof target.text,
             !port               ? "%s"
             : strchr(host, ':') ? "[%s]:%u"
                                 : "%s:%u",
             host, port);
    return target;
}

void network_deny(Network *network, const char *host, unsigned port, const char *key,
                  const char *reason)
{
    attempts_add(network->denied, (Attempt){"connect", target_of(host, port).text, reason, key});
}

void network_deny_unlisted(Network *network, const char *host, unsigned port)
{
    const Grant *grant = network->grant;
    char reason[128];
    snprintf(reason, sizeof reason, "not in network: %s",
             grant_lack(grant->is_bare || network_find(grant->asked.network, host, port),
                        network_find(grant->allowed.network, host, port)));
    network_deny(network, host, port, "network", reason);
}

static void deny_inside(Network *network, const char *host, Endpoint endpoint, const char *class)
{
    char reason[128];
    snprintf(reason, sizeof reason, "leads to %s, which is %s",
             address_show(&endpoint.address).text, class);
    network_deny(network, host, endpoint.port, "private_networks", reason);
}

static const char *proxy_variable(void)
{
    static const char *const names[] = {"HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value && *value)
            return names[i];
    }
    return NULL;
}

bool network_has_proxy(void)
{
    return proxy_variable();
}

void network_blame_proxy(Network *network, const char *host)
{
    if (network->has_blamed_proxy || !network_has_proxy())
        return;
    network->has_blamed_proxy = true;
    say("cannot reach %s directly, and a host list does not go through %s; to use the proxy, grant "
        "its own "
        "host and port and pass --env %s (the proxy then decides what is reached)",
        host, proxy_variable(), proxy_variable());
}

const Answered *network_answer_with(const Network *network, const Address *address, unsigned port)
{
    for (size_t age = 1; age <= network->answered.count; age++) {
        const Answered *answer =
            &network->answered.at[(network->answers_given - age) % ANSWERS_MAX];
        if (addresses_have(&answer->addresses, address) &&
            network_find(network->grant->granted.network, answer->name, port))
            return answer;
    }
    return NULL;
}

/* The name under which an endpoint is granted, and the addresses to try for it, the dialled first.
 */
static const char *find_granted(const Network *network, Endpoint dialled, const char *literal,
                                Addresses *candidates)
{
    Entries granted = network->grant->granted.network;
    const Answered *answer = network_answer_with(network, &dialled.address, dialled.port);
    *candidates = (Addresses){{dialled.address}, 1};
    for (size_t i = 0; answer && i < answer->addresses.count; i++)
        addresses_add(candidates, answer->addresses.at[i]);
    if (answer || network_find(granted, literal, dialled.port))
        return answer ? answer->name : literal;
    *candidates = addresses_of_loopback(dialled.address);
    return address_is_loopback(&dialled.address) && network_find(granted, "localhost", dialled.port)
               ? "localhost"
               : NULL;
}

/* Every address that may be dialled passes the guard here, whatever the resolver said earlier. */
static void on_outgoing(Network *network, int client, Endpoint dialled)
{
    const Policy *ceiling = &network->grant->allowed;
    AddressText literal = address_show(&dialled.address);
    Addresses candidates, allowed = {0};
    const char *host = find_granted(network, dialled, literal.text, &candidates);
    bool is_named_outright =
        host && (host == literal.text || host_is_localhost(host)) &&
        network_mode(ceiling->network) == NETWORK_HOST &&
        (address_class(&dialled.address) ||
         *network_find(network->grant->granted.network, host, dialled.port)->text != '*');
    for (size_t i = 0; host && i < candidates.count; i++) {
        Endpoint endpoint = {candidates.at[i], dialled.port};
        const char *class = is_named_outright && (i == 0 || address_is_loopback(&endpoint.address))
                                ? NULL
                                : guard_refusal(ceiling, endpoint);
        if (!class)
            addresses_add(&allowed, endpoint.address);
        else if (i == 0)
            deny_inside(network, host, endpoint, class);
    }
    if (!host && !address_is_loopback(&dialled.address))
        network_deny_unlisted(network, literal.text, dialled.port);
    if (!addresses_have(&allowed, &dialled.address)) {
        relay_refuse(client);
        return;
    }
    attempts_add(&network->used, (Attempt){"connect", target_of(host, dialled.port).text, ""});
    dial(network, client, DIAL_OUT, host, &allowed, dialled.port);
}

static void on_incoming(Network *network, int client, Endpoint dialled)
{
    Addresses loopback = addresses_of_loopback(dialled.address);
    dial(network, client, DIAL_IN, "localhost", &loopback, dialled.port);
}

/* The command could not bind such a port itself, so one door may take it on every address. */
static bool has_door_everywhere(const Entry *entry)
{
    return text_equal(entry->text, "*") && entry->port < FIRST_UNPRIVILEGED_PORT;
}

static void remember(Network *network, const char *name, const Addresses *addresses)
{
    Answered answer = {.addresses = *addresses};
    const Answered *latest = network_answer_with(network, &addresses->at[0], 0);
    snprintf(answer.name, sizeof answer.name, "%s", name);
    if (latest && text_equal(latest->name, name) &&
        memcmp(&latest->addresses, addresses, sizeof *addresses) == 0)
        return;
    if (network->answered.count < ANSWERS_MAX)
        PUSH(network->answered, answer);
    network->answered.at[network->answers_given++ % ANSWERS_MAX] = answer;
}

void network_admit(Network *network, const char *name, Addresses *addresses)
{
    const Grant *grant = network->grant;
    Addresses kept = {0};
    for (size_t i = 0; i < addresses->count; i++) {
        EACH (entry, grant->granted.network) {
            Endpoint endpoint = {addresses->at[i], entry->port};
            if (network_find((Entries){entry, 1, 0}, name, entry->port) &&
                !guard_refusal(&grant->allowed, endpoint) &&
                (has_door_everywhere(entry) ||
                 door_open(network, DOOR_ON_DEMAND, endpoint, on_outgoing)))
                addresses_add(&kept, endpoint.address);
        }
    }
    if (kept.count) {
        remember(network, name, &kept);
    } else if (addresses->count) {
        const char *class = address_class(&addresses->at[0]);
        deny_inside(network, name, (Endpoint){addresses->at[0], 0},
                    class ? class : "this host's own, or in use inside");
    }
    *addresses = kept;
}

/* Hosts without IPv6 do without it, and a door that is there for every address is enough. */
static bool open_pair(Network *network, DoorKind kind, const char *ipv4, const char *ipv6,
                      unsigned port, DoorHandler *handler)
{
    if (!door_open(network, kind, endpoint_at(ipv4, port), handler))
        return false;
    if (ipv6)
        door_open(network, kind, endpoint_at(ipv6, port), handler);
    return true;
}

static bool open_fixed_doors(Network *network)
{
    Entries granted = network->grant->granted.network;
    EACH (entry, granted)
        if (has_door_everywhere(entry) &&
            !open_pair(network, DOOR_INSIDE, "0.0.0.0", "::", entry->port, on_outgoing))
            return fail_errno("cannot relay port %u", entry->port);
    EACH (entry, granted) {
        Address address;
        bool is_localhost = host_is_localhost(entry->text);
        if ((is_localhost || address_parse(entry->text, &address)) &&
            !open_pair(network, DOOR_INSIDE, is_localhost ? "127.0.0.1" : entry->text,
                       is_localhost ? "::1" : NULL, entry->port, on_outgoing))
            return fail_errno("cannot relay %s", entry->spelled);
    }
    return true;
}

static bool publish_ports(Network *network)
{
    const Policy *granted = &network->grant->granted;
    EACH (entry, granted->listen) {
        if (network_find(granted->network, "localhost", entry->port) ||
            network_find(granted->network, "127.0.0.1", entry->port))
            return fail("port %u is both in listen and, as the host's, in network; keep one",
                        entry->port);
        if (!open_pair(network, DOOR_OUTSIDE, "127.0.0.1", "::1", entry->port, on_incoming))
            return fail_errno("cannot publish port %u on the host's loopback", entry->port);
    }
    return true;
}

bool network_open(Network *network, Supervisor *supervisor, Attempts *denied)
{
    Sandbox *sandbox = supervisor->sandbox;
    const Grant *grant = sandbox->grant;
    NetworkMode mode = network_mode(grant->granted.network);
    /* A traced run has the resolver even without a list, so that refused names are known. */
    sandbox->has_relay = mode == NETWORK_LIST || (mode == NETWORK_NONE && sandbox->is_traced);
    if (!sandbox->has_relay && (mode == NETWORK_HOST || !grant->granted.listen.count))
        return true;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno("cannot open a channel to the sandbox");
    *network = (Network){supervisor, grant, denied, .workshop = ends[0],
                         .knocks = {{.fd = -1}, {.fd = -1}}};
    sandbox->workshop = ends[1];
    return true;
}

/* The sandbox has been started, so the command keeps the caller's own limit. */
static size_t affordable_connections(void)
{
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    return MIN(limit.rlim_cur / 3, CONNECTIONS_MAX);
}

bool network_begin(Network *network)
{
    if (!network->supervisor)
        return true;
    Sandbox *sandbox = network->supervisor->sandbox;
    fd_close(&sandbox->workshop);
    if (sandbox->backend != BACKEND_NAMESPACES)
        return true;
    network->connection_limit = affordable_connections();
    return (!sandbox->has_relay ||
            (knocks_begin(network) && resolver_begin(network) && open_fixed_doors(network))) &&
           publish_ports(network);
}

void network_finish(Network *network)
{
    if (!network->supervisor)
        return;
    network->is_closing = true;
    knocks_finish(network);
    doors_close(network);
    relay_finish(network);
}

void network_say_refusals(const Attempts *denied)
{
    enum { MOST_NAMED = 8 };
    Strings hosts = {0}, keys = {0};
    EACH (attempt, denied->kept) {
        if (!text_equal(attempt->operation, "connect") || !attempt->key || *attempt->target == '/')
            continue;
        if (hosts.count <= MOST_NAMED)
            PUSH(hosts, hosts.count < MOST_NAMED ? attempt->target : "and more");
        const char *key = text_equal(attempt->key, "network")
                              ? "`network` (the flag --net HOST[:PORT])"
                              : "the ceiling's `private_networks`";
        if (!strings_have(keys, key))
            PUSH(keys, key);
    }
    if (hosts.count)
        say("refused connections to %s; %s would grant that", text_join(hosts, ", "),
            text_join(keys, " and "));
}
