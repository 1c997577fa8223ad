/* Asks the host's own resolver. It may block for long, and touches nothing shared. */
#pragma once

#include "monitor/net/endpoint.h"

/* Adds to `addresses`. Returns 0, or getaddrinfo's error. */
int host_look_up(const char *name, Addresses *addresses);
/* A detached one, with a stack that is enough for a look-up. */
bool lookup_start_thread(void *(*work)(void *), void *argument);
