/* An address and port, and its form as a socket address. */
#pragma once

#include <sys/socket.h>

#include "policy/keys/hosts.h"

typedef struct {
    Address address;
    unsigned port;
} Endpoint;

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
    };
    socklen_t length;
} SocketAddress;

/* Ready to be filled by the kernel. */
#define SOCKET_ADDRESS_EMPTY ((SocketAddress){.length = sizeof(struct sockaddr_in6)})

/* The addresses of one name. Each family has its own bound, so neither crowds out the other. */
enum { ADDRESSES_PER_FAMILY = 16, ADDRESSES_MAX = 2 * ADDRESSES_PER_FAMILY };
typedef struct {
    Address at[ADDRESSES_MAX];
    size_t count;
} Addresses;

/* For messages. Unlike host_and_port, it takes nothing from the arena. */
typedef struct {
    char text[HOST_MAX_LENGTH + sizeof "[]:65535"];
} TargetText;

/* The host alone if the port is 0. */
TargetText target_show(const char *host, unsigned port);

/* `address` must be a valid one. */
Endpoint endpoint_at(const char *address, unsigned port);
Endpoint endpoint_from(const struct sockaddr *address);
SocketAddress endpoint_address(Endpoint endpoint);
int endpoint_family(Endpoint endpoint);

bool addresses_have(const Addresses *addresses, const Address *address);
/* Ignores a repeat, and anything past the bound. */
void addresses_add(Addresses *addresses, Address address);
/* `first`, then 127.0.0.1 and ::1. */
Addresses addresses_of_loopback(Address first);
bool address_is_loopback(const Address *address);
