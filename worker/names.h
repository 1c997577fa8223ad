/* The one form in which a stated name leaves a worker. */
#pragma once

#include <stddef.h>

#include "ipc/name_messages.h"

/* False unless the bytes are a host name or an address. */
bool name_state(const char *bytes, size_t length, StatedName *name);
