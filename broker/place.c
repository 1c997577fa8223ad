#include "broker/place.h"

#include <errno.h>

static Place mapped(in_addr_t address, unsigned port)
{
    return (Place){{.s6_addr32 = {0, 0, htonl(0xffff), address}}, port};
}

Place place_of(const Name *name)
{
    return name->any.sa_family == AF_INET
               ? mapped(name->ipv4.sin_addr.s_addr, ntohs(name->ipv4.sin_port))
               : (Place){name->ipv6.sin6_addr, ntohs(name->ipv6.sin6_port)};
}

socklen_t place_name(Place place, int family, Name *name)
{
    uint16_t port = htons((uint16_t)place.port);
    if (family == AF_INET)
        name->ipv4 = (struct sockaddr_in){AF_INET, port, {place.address.s6_addr32[3]}};
    else
        name->ipv6 = (struct sockaddr_in6){AF_INET6, port, 0, place.address};
    return family == AF_INET ? sizeof name->ipv4 : sizeof name->ipv6;
}

Place place_on_loopback(bool is_ipv4, unsigned port)
{
    return is_ipv4 ? mapped(htonl(INADDR_LOOPBACK), port) : (Place){in6addr_loopback, port};
}

Place place_everywhere(int family)
{
    return family == AF_INET ? mapped(INADDR_ANY, 0) : (Place){0};
}

Place place_as_target(Place place)
{
    return place_is_wildcard(place) ? place_on_loopback(place_is_ipv4(place), place.port) : place;
}

bool place_equal(Place one, Place other)
{
    return one.port == other.port && IN6_ARE_ADDR_EQUAL(&one.address, &other.address);
}

bool place_covers(Place own, bool takes_ipv4, Place place)
{
    if (own.port != place.port || !place_is_wildcard(own))
        return place_equal(own, place);
    return place_is_ipv4(place) ? takes_ipv4 : !place_is_ipv4(own);
}

bool place_is_ipv4(Place place)
{
    return IN6_IS_ADDR_V4MAPPED(&place.address);
}

bool place_is_wildcard(Place place)
{
    return place_is_ipv4(place) ? !place.address.s6_addr32[3]
                                : IN6_IS_ADDR_UNSPECIFIED(&place.address);
}

bool place_is_loopback(Place place)
{
    return place_is_ipv4(place) ? place.address.s6_addr[12] == IN_LOOPBACKNET
                                : IN6_IS_ADDR_LOOPBACK(&place.address);
}

bool place_may_be_bound(Place place)
{
    if (!place_is_loopback(place) && !place_is_wildcard(place))
        return errno = EADDRNOTAVAIL, false;
    errno = EACCES;
    return !place.port || place.port >= IPPORT_RESERVED;
}

bool place_bind(int fd, int family, Place place)
{
    Name name;
    return bind(fd, &name.any, place_name(place, family, &name)) == 0;
}

Place place_bound(int fd)
{
    Name name = {.ipv6 = {0}};
    getsockname(fd, &name.any, &(socklen_t){sizeof name});
    return place_of(&name);
}
