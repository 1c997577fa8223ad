/* The lists in profiles/syscalls/, compiled by the build. */
#pragma once

#include "base/confine.h"

extern const Filter filter_strict, filter_default, filter_nested, filter_no_setgid;
extern const Filter filter_nested_pinned, filter_nested_root;
extern const Filter filter_trace, filter_trace_datagrams, filter_trace_connections;
extern const Filter filter_landlock_only, filter_landlock_only_offline,
    filter_landlock_only_no_unix, filter_landlock_only_root;
extern const Filter filter_landlock_only_metadata, filter_landlock_only_network, filter_broker;
extern const Filter filter_landlock_only_metadata_root, filter_landlock_only_network_root;

/* The list of the calls that are trapped for the broker. */
static inline const Filter *filter_trapping(bool has_host_network, bool is_root)
{
    if (has_host_network)
        return is_root ? &filter_landlock_only_metadata_root : &filter_landlock_only_metadata;
    return is_root ? &filter_landlock_only_network_root : &filter_landlock_only_network;
}
