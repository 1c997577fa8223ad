#include "monitor/net/lookup.h"

#include <netdb.h>

int host_look_up(const char *name, Addresses *addresses)
{
    struct addrinfo *found = NULL;
    int error = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next)
        addresses_add(addresses, endpoint_from(entry->ai_addr).address);
    if (found)
        freeaddrinfo(found);
    return error;
}
