/* On the host's network, the addresses by which a connection to a hidden secret's host is known.
 * A name's own may change from one look-up to the next, so the command is given placeholders. */
#pragma once

#include "policy/grant/hidden.h"

typedef struct {
    const char *host;
    Address address;
} PinnedHost;
typedef VEC(PinnedHost) PinnedHosts;

/* None unless the run has hidden secrets and the host's network. */
PinnedHosts pinned_hosts(const Grant *grant);
/* NULL if it is none of theirs. */
const char *pinned_host_at(PinnedHosts hosts, const Address *address);
/* The text of /etc/hosts, with the placeholders in place of what it says of those names. */
const char *pinned_hosts_file(PinnedHosts hosts, const char *text);
