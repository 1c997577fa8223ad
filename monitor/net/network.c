#include "monitor/net/network.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "monitor/net/brokered.h"
#include "monitor/net/dial.h"
#include "monitor/net/diversion.h"
#include "monitor/net/dns.h"
#include "monitor/net/dns_streams.h"
#include "monitor/net/listeners.h"
#include "monitor/net/outgoing.h"
#include "monitor/net/proxy.h"
#include "monitor/net/readers.h"
#include "monitor/net/resets.h"
#include "monitor/net/resolver.h"

enum { CONNECTIONS_MAX = 8192 };

static void on_incoming(Network *network, int client, Endpoint dialled)
{
    Addresses loopback = addresses_of_loopback(dialled.address);
    dial_in(network, client, &loopback, dialled.port);
}

static bool fail_to_publish(unsigned port)
{
    return fail_errno("cannot publish port %u on the host's loopback", port);
}

bool network_check_ports(const Sandbox *sandbox)
{
    EACH (entry, sandbox->grant->granted.listen)
        if (sandbox->spec.shares_network && !listener_port_is_free(entry->port))
            return fail_to_publish(entry->port);
    return true;
}

static bool publish_ports(Network *network)
{
    const Policy *granted = &network->grant->granted;
    EACH (entry, granted->listen) {
        if (!listener_open_pair(network, LISTENER_OUTSIDE, "127.0.0.1", "::1", entry->port,
                                on_incoming))
            return fail_to_publish(entry->port);
    }
    return true;
}

/* Two descriptors each, and the rest for listeners and dialling. The sandbox has been started, so
 * the command keeps the caller's own limit. */
static size_t affordable_connections(void)
{
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    return MIN(limit.rlim_cur / 3, CONNECTIONS_MAX);
}

bool network_begin(Network *network, Supervisor *supervisor, Attempts *denied)
{
    const Sandbox *sandbox = supervisor->sandbox;
    if (sandbox->needs.fails_on_denied && !sandbox->spec.has_relay &&
        network_mode(sandbox->grant->granted.network) != NETWORK_HOST)
        return fail("--fail-on-denied: refused connections cannot be seen without namespaces; "
                    "leave the flag out, or see `cordon doctor`");
    bool diverts = sandbox->needs.trust && sandbox->spec.has_host_network;
    if (!sandbox->spec.shares_network && !diverts)
        return true;
    *network = (Network){supervisor, sandbox->grant, denied, .resets = {{.fd = -1}, {.fd = -1}},
                         .connection_limit = affordable_connections()};
    if (diverts)
        return diversion_begin(network);
    network->is_brokered = sandbox->spec.setup == SETUP_BROKERED;
    if (network->is_brokered)
        return network_check_ports(sandbox) && (!sandbox->spec.has_relay || proxy_begin(network)) &&
               brokered_begin(network);
    return (!sandbox->spec.has_relay ||
            (proxy_begin(network) && resets_begin(network) && resolver_begin(network) &&
             outgoing_begin(network) && dns_streams_begin(network))) &&
           publish_ports(network);
}

void network_finish(Network *network)
{
    if (!network->supervisor)
        return;
    network->is_closing = true;
    resets_finish(network);
    listeners_close(network);
    brokered_finish();
    diversion_finish();
    dns_streams_finish();
    relay_finish(network);
    if (network->interceptor.finish)
        network->interceptor.finish(network->interceptor.owner);
    worker_stop(&network->socket_maker);
    readers_stop();
    dns_stop();
}
