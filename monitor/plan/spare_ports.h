#pragma once

#include <stdint.h>

#include "policy/grant/grant.h"

/* A server of the command's must not come to listen on a granted port of the host's loopback, where
 * the relay would take it for the host's and hand it a hidden secret. Returns the widest range of
 * the host's spare ports that has no granted one, as IP_LOCAL_PORT_RANGE takes it, or 0 for them
 * all. */
uint32_t spare_ports_range(const Grant *grant);
