#include "monitor/net/shared_ports.h"

#include "base/warning.h"
#include "monitor/net/listeners.h"
#include "policy/keys/lists.h"

static Entries without_host_port(Entries network, unsigned port)
{
    Entries kept = {0};
    EACH (host, network)
        if (!network_reaches_loopback((Entries){host, 1, 0}, port))
            PUSH(kept, *host);
    return kept;
}

static bool is_client(unsigned port)
{
    bool is_taken = !listener_port_is_free(port);
    warning(is_taken ? "port %u is in use, so localhost:%u is the host's and is not published; "
                       "choose with --listen or --net"
                     : "port %u is published, so localhost:%u is not the host's; choose with "
                       "--listen or --net",
            port, port);
    return is_taken;
}

void shared_ports_settle(Grant *grant, const Policy *flags)
{
    Policy *granted = &grant->granted;
    Entries ports = granted->listen;
    if (!grant->is_bare || network_mode(granted->network) != NETWORK_LIST)
        return;
    granted->listen = (Entries){0};
    EACH (entry, ports) {
        bool is_shared = network_reaches_loopback(granted->network, entry->port);
        bool serves = list_has(flags->listen, entry->text);
        bool dials = network_mode(flags->network) == NETWORK_LIST &&
                     network_reaches_loopback(flags->network, entry->port);
        if (is_shared && !serves && (dials || is_client(entry->port)))
            continue;
        PUSH(granted->listen, *entry);
        if (is_shared && !dials)
            granted->network = without_host_port(granted->network, entry->port);
    }
}
