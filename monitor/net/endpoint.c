#include "monitor/net/endpoint.h"

#include <stdio.h>

TargetText target_show(const char *host, unsigned port)
{
    TargetText target;
    if (port)
        snprintf(target.text, sizeof target.text, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host,
                 port);
    else
        snprintf(target.text, sizeof target.text, "%s", host);
    return target;
}

Endpoint endpoint_at(const char *address, unsigned port)
{
    Endpoint endpoint = {.port = port};
    address_parse(address, &endpoint.address);
    return endpoint;
}

Endpoint endpoint_from(const struct sockaddr *address)
{
    SocketAddress copy = {0};
    bool is_ipv4 = address->sa_family == AF_INET;
    memcpy(&copy, address, is_ipv4 ? sizeof copy.ipv4 : sizeof copy.ipv6);
    if (is_ipv4)
        return (Endpoint){address_from_ipv4(&copy.ipv4.sin_addr), ntohs(copy.ipv4.sin_port)};
    return (Endpoint){copy.ipv6.sin6_addr, ntohs(copy.ipv6.sin6_port)};
}

SocketAddress endpoint_address(Endpoint endpoint)
{
    uint16_t port = htons((uint16_t)endpoint.port);
    if (endpoint_family(endpoint) == AF_INET)
        return (SocketAddress){.ipv4 = {AF_INET, port, {endpoint.address.s6_addr32[3]}},
                               .length = sizeof(struct sockaddr_in)};
    return (SocketAddress){.ipv6 = {AF_INET6, port, 0, endpoint.address},
                           .length = sizeof(struct sockaddr_in6)};
}

int endpoint_family(Endpoint endpoint)
{
    return address_is_ipv4(&endpoint.address) ? AF_INET : AF_INET6;
}

bool addresses_have(const Addresses *addresses, const Address *address)
{
    for (size_t i = 0; i < addresses->count; i++)
        if (address_equal(&addresses->at[i], address))
            return true;
    return false;
}

void addresses_add(Addresses *addresses, Address address)
{
    size_t kin = 0;
    for (size_t i = 0; i < addresses->count; i++)
        kin += address_is_ipv4(&addresses->at[i]) == address_is_ipv4(&address);
    if (kin < ADDRESSES_PER_FAMILY && !addresses_have(addresses, &address))
        addresses->at[addresses->count++] = address;
}

Addresses addresses_of_loopback(Address first)
{
    Addresses all = {{first}, 1};
    addresses_add(&all, endpoint_at("127.0.0.1", 0).address);
    addresses_add(&all, in6addr_loopback);
    return all;
}

bool address_is_loopback(const Address *address)
{
    return address_is_ipv4(address) ? address->s6_addr[12] == IN_LOOPBACKNET
                                    : IN6_IS_ADDR_LOOPBACK(address);
}
