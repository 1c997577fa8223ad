/* An open of a FIFO waits for its other end, which the broker must not do. It tries again every few
 * milliseconds instead, since the kernel tells nobody that an end has been opened. The same goes
 * for a file with a lease on it. */
#pragma once

#include "broker/lookup.h"

/* For an open that would block. Returns what a handler does. */
int fifos_open(const Call *call, const Found *fifo, int flags);
