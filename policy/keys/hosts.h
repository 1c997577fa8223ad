/* The `network` key. Its list holds one entry per host pattern and port: no entries for `false`,
 * and a single entry with port 0 for `true`. */
#pragma once

#include "policy/keys/address.h"
#include "policy/keys/key.h"

extern const Kind kind_network, kind_ranges;

enum { HOST_MAX_LENGTH = 253 };

typedef enum { NETWORK_NONE, NETWORK_LIST, NETWORK_HOST } NetworkMode;

/* The list for `true`. */
Entries network_of_host(const Key *key);
NetworkMode network_mode(Entries network);
/* The entry that grants a canonical name or address on `port` (0 for any port), or NULL. */
const Entry *network_find(Entries network, const char *host, unsigned port);
/* The entry for localhost, or a name below it, on `port`; or NULL. */
const Entry *network_find_localhost(Entries network, unsigned port);
/* Lower-cases a name in place and drops a final dot. False if it is not a host name. */
bool host_name_clean(char *name);
bool host_is_localhost(const char *name);
/* "host:port", with brackets around an IPv6 address. */
const char *host_and_port(const char *host, unsigned port);
bool ranges_hold(Entries ranges, const Address *address);
/* Whether a list grants that port of the host's loopback, under any name. */
bool network_reaches_loopback(Entries list, unsigned port);
