#include "monitor/plan/spare_ports.h"

#include <stdlib.h>

#include "base/fd.h"

typedef struct {
    unsigned first, last;
} Span;

static Span hosts_span(void)
{
    char *rest = read_small_file(AT_FDCWD, "/proc/sys/net/ipv4/ip_local_port_range");
    if (!rest)
        return (Span){32768, 60999};
    unsigned first = (unsigned)strtoul(rest, &rest, 10);
    return (Span){first, (unsigned)strtoul(rest, NULL, 10)};
}

/* Up to the next granted port; `last` is below `first` if that is one. */
static Span span_from(Entries granted, unsigned first, unsigned last)
{
    EACH (entry, granted)
        if (entry->port >= first && entry->port <= last)
            last = entry->port - 1;
    return (Span){first, last};
}

uint32_t spare_ports_range(const Grant *grant)
{
    Entries granted = grant->granted.network;
    if (network_mode(granted) != NETWORK_LIST)
        return 0;
    Span all = hosts_span(), best = span_from(granted, all.first, all.last);
    if (best.last == all.last)
        return 0;
    EACH (entry, granted) {
        Span next = span_from(granted, entry->port + 1, all.last);
        if (entry->port >= all.first && next.last + best.first > best.last + next.first)
            best = next;
    }
    return best.last << 16 | best.first;
}
