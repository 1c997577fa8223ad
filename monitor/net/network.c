#include "monitor/net/network.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "base/fd.h"
#include "monitor/net/dial.h"
#include "monitor/net/listeners.h"
#include "monitor/net/outgoing.h"
#include "monitor/net/resets.h"
#include "monitor/net/resolver.h"

enum { CONNECTIONS_MAX = 8192 };

static void on_incoming(Network *network, int client, Endpoint dialled)
{
    Addresses loopback = addresses_of_loopback(dialled.address);
    dial(network, client, DIAL_IN, "localhost", &loopback, dialled.port);
}

static bool publish_ports(Network *network)
{
    const Policy *granted = &network->grant->granted;
    EACH (entry, granted->listen) {
        if (entry->port < FIRST_UNPRIVILEGED_PORT)
            return fail(
                "cannot publish port %u: a confined command can listen only on ports from %d up",
                entry->port, FIRST_UNPRIVILEGED_PORT);
        if (network_find_localhost(granted->network, entry->port) ||
            network_find(granted->network, "127.0.0.1", entry->port) ||
            network_find(granted->network, "::1", entry->port))
            return fail("port %u is both in listen and, as the host's, in network; keep one",
                        entry->port);
        if (!listener_open_pair(network, LISTENER_OUTSIDE, "127.0.0.1", "::1", entry->port,
                                on_incoming))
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
    *network = (Network){supervisor, grant, denied, .socket_factory = ends[0],
                         .resets = {{.fd = -1}, {.fd = -1}}};
    sandbox->socket_factory = ends[1];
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

bool network_begin(Network *network)
{
    if (!network->supervisor)
        return true;
    Sandbox *sandbox = network->supervisor->sandbox;
    fd_close(&sandbox->socket_factory);
    if (sandbox->backend != BACKEND_NAMESPACES)
        return true;
    network->connection_limit = affordable_connections();
    return (!sandbox->has_relay ||
            (resets_begin(network) && resolver_begin(network) && outgoing_begin(network))) &&
           publish_ports(network);
}

void network_finish(Network *network)
{
    if (!network->supervisor)
        return;
    network->is_closing = true;
    resets_finish(network);
    listeners_close(network);
    relay_finish(network);
}
