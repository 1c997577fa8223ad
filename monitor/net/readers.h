/* The workers that read names and a proxy's replies. Each starts when it is first needed. */
#pragma once

#include <stddef.h>

#include "ipc/name_messages.h"

/* These fail if the worker does. What they give is checked, and at most UNIT_MAX_SIZE is read. */
bool read_hello(const char *bytes, size_t length, Reading *reading);
bool read_http(Unit unit, const char *bytes, size_t length, Reading *reading);
void readers_stop(void);
/* Whether all that the peer will ever send has arrived. */
bool peer_has_ended(int fd);
