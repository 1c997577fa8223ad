/* IP addresses, and which of them belong to the public internet. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

/* IPv4 is held in its mapped form, ::ffff:a.b.c.d, so that one spelling stands for each address. */
typedef struct in6_addr Address;

typedef struct {
    Address start;
    unsigned bits;
} Range;

typedef struct {
    char text[INET6_ADDRSTRLEN];
} AddressText;

bool address_parse(const char *text, Address *address);
AddressText address_show(const Address *address);
Address address_from_ipv4(const void *four_bytes);
bool address_is_ipv4(const Address *address);
bool address_equal(const Address *a, const Address *b);
/* NULL for a public address, else what it is: "loopback", "private", "link-local" and so on. */
const char *address_class(const Address *address);

bool range_parse(const char *text, Range *range);
bool range_holds(const Range *range, const Address *address);
