/* Addresses as the broker judges them, and as the kernel takes them. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

#include "ipc/broker_messages.h"

typedef union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} Name;

Place place_of(const Name *name);
/* For a socket of `family`. Returns the length. */
socklen_t place_name(Place place, int family, Name *name);
Place place_on_loopback(bool is_ipv4, unsigned port);
Place place_everywhere(int family);
/* As a target, the wildcard means the loopback. */
Place place_as_target(Place place);

bool place_equal(Place one, Place other);
/* Whether what is sent to `place` reaches a socket that is bound to `own`. */
bool place_covers(Place own, bool takes_ipv4, Place place);
bool place_is_ipv4(Place place);
bool place_is_wildcard(Place place);
bool place_is_loopback(Place place);

/* These report through errno. The last gives port 0 if it fails. */
bool place_may_be_bound(Place place);
bool place_bind(int fd, int family, Place place);
Place place_bound(int fd);
