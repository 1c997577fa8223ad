/* Asks the host's own resolver. It may block for long, and touches nothing shared. */
#pragma once

#include "monitor/net/endpoint.h"

/* Adds to `addresses`. Returns 0, or getaddrinfo's error. */
int host_look_up(const char *name, Addresses *addresses);
