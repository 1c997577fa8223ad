#include "policy/keys/address.h"

#include <arpa/inet.h>

#include "base/text.h"

enum { IPV4_OFFSET = 12, IPV4_PREFIX_BITS = 96, ADDRESS_BITS = 128 };

/* The first match decides. This holds every block that IANA's special-purpose registries do not
 * call globally reachable, but for the documentation ranges, which tests use. */
static const struct {
    const char *range, *class;
} classes[] = {
    {"0.0.0.0/8", "unspecified"},
    {"10.0.0.0/8", "private"},
    {"100.64.0.0/10", "shared"},
    {"127.0.0.0/8", "loopback"},
    {"168.63.129.16/32", "private"}, /* Azure's platform services */
    {"169.254.0.0/16", "link-local"},
    {"172.16.0.0/12", "private"},
    {"192.0.0.0/24", "reserved"},
    {"192.88.99.0/24", "reserved"},
    {"192.168.0.0/16", "private"},
    {"198.18.0.0/15", "reserved"},
    {"224.0.0.0/4", "multicast"},
    {"240.0.0.0/4", "reserved"},
    {"0.0.0.0/0", NULL},
    {"::/128", "unspecified"},
    {"::1/128", "loopback"},
    {"2001::/23", "reserved"}, /* Teredo, benchmarks, and anycast that the local network answers */
    {"2000::/3", NULL},
    {"fc00::/7", "private"},
    {"fe80::/10", "link-local"},
    {"fec0::/10", "private"},
    {"ff00::/8", "multicast"},
    {"::/0", "reserved"},
};

/* IPv6 addresses that a gateway turns into the IPv4 address they carry: NAT64 and 6to4. */
static const struct {
    const char *range;
    size_t offset;
} carriers[] = {{"64:ff9b::/96", 12}, {"2002::/16", 2}};

Address address_from_ipv4(const void *four_bytes)
{
    Address address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(address.s6_addr + IPV4_OFFSET, four_bytes, 4);
    return address;
}

bool address_is_ipv4(const Address *address)
{
    return IN6_IS_ADDR_V4MAPPED(address);
}

bool address_equal(const Address *a, const Address *b)
{
    return memcmp(a->s6_addr, b->s6_addr, sizeof a->s6_addr) == 0;
}

bool address_parse(const char *text, Address *address)
{
    struct in_addr ipv4;
    if (inet_pton(AF_INET, text, &ipv4) != 1)
        return inet_pton(AF_INET6, text, address) == 1;
    *address = address_from_ipv4(&ipv4);
    return true;
}

AddressText address_show(const Address *address)
{
    AddressText shown = {""};
    if (address_is_ipv4(address))
        inet_ntop(AF_INET, address->s6_addr + IPV4_OFFSET, shown.text, sizeof shown.text);
    else
        inet_ntop(AF_INET6, address, shown.text, sizeof shown.text);
    return shown;
}

bool range_parse(const char *text, Range *range)
{
    AddressText start = {""};
    size_t length = strcspn(text, "/");
    if (length >= sizeof start.text ||
        !address_parse(memcpy(start.text, text, length), &range->start))
        return false;
    range->bits = ADDRESS_BITS;
    if (!text[length])
        return true;
    const char *bits = text + length + 1;
    size_t digits = strspn(bits, "0123456789");
    if (digits == 0 || digits > 3 || bits[digits])
        return false;
    range->bits = (unsigned)strtoul(bits, NULL, 10) + (strchr(text, ':') ? 0 : IPV4_PREFIX_BITS);
    for (unsigned bit = range->bits; bit < ADDRESS_BITS; bit++)
        range->start.s6_addr[bit / 8] &= (uint8_t) ~(0x80U >> bit % 8);
    return range->bits <= ADDRESS_BITS;
}

bool range_holds(const Range *range, const Address *address)
{
    size_t whole = range->bits / 8, rest = range->bits % 8;
    return memcmp(range->start.s6_addr, address->s6_addr, whole) == 0 &&
           (rest == 0 ||
            (range->start.s6_addr[whole] ^ address->s6_addr[whole]) >> (8 - rest) == 0);
}

static bool lies_in(const Address *address, const char *text)
{
    Range range;
    return range_parse(text, &range) && range_holds(&range, address);
}

const char *address_class(const Address *address)
{
    Address judged = *address;
    for (size_t i = 0; i < COUNT(carriers); i++)
        if (lies_in(address, carriers[i].range))
            judged = address_from_ipv4(address->s6_addr + carriers[i].offset);
    for (size_t i = 0; i < COUNT(classes); i++)
        if (lies_in(&judged, classes[i].range))
            return classes[i].class;
    return "reserved";
}
