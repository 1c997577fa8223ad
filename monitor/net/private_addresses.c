#include "monitor/net/private_addresses.h"

#include <ifaddrs.h>

#include "base/clock.h"
#include "monitor/supervise/loop.h"

enum { OWN_ADDRESSES_LIFETIME_MS = 1000 };

/* If the host's addresses cannot be listed, any address may be one of them. */
static bool is_hosts_own(const Address *address)
{
    static struct ifaddrs *own;
    static int64_t listed_ms;
    if (own && clock_ms() - listed_ms > OWN_ADDRESSES_LIFETIME_MS) {
        freeifaddrs(own);
        own = NULL;
    }
    if (!own) {
        listed_ms = clock_ms();
        if (getifaddrs(&own) < 0)
            return true;
    }
    for (const struct ifaddrs *entry = own; entry; entry = entry->ifa_next) {
        int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;
        Endpoint found = family == AF_INET || family == AF_INET6 ? endpoint_from(entry->ifa_addr)
                                                                 : (Endpoint){.port = 1};
        if (!found.port && address_equal(&found.address, address))
            return true;
    }
    return false;
}

/* By its own name: a pattern that happens to cover it is no consent. */
static bool is_listed(Entries network, Endpoint endpoint)
{
    AddressText shown = address_show(&endpoint.address);
    EACH (entry, network)
        if (entry->port == endpoint.port &&
            (text_equal(entry->text, shown.text) ||
             (host_is_localhost(entry->text) && address_is_loopback(&endpoint.address))))
            return true;
    return false;
}

const char *private_address_class(const Grant *grant, Endpoint endpoint)
{
    const Policy *ceiling = &grant->allowed;
    /* A ceiling of `true` allows any address, so it is enough that the grant lists it. */
    bool allows_all = network_mode(ceiling->network) == NETWORK_HOST;
    const char *class = address_class(&endpoint.address);
    if (is_listed(allows_all ? grant->granted.network : ceiling->network, endpoint) ||
        ranges_hold(ceiling->private_networks, &endpoint.address))
        return NULL;
    return class ? class : is_hosts_own(&endpoint.address) ? "this host's own" : NULL;
}
