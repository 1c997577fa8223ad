/* An open of a FIFO waits for its other end, which the broker must not do. It tries again every few
 * milliseconds instead, since the kernel tells nobody that an end has been opened. */
#pragma once

#include "broker/lookup.h"

/* For O_RDONLY or O_WRONLY without O_NONBLOCK. Returns what a handler does. */
int fifos_open(const Call *call, const Found *fifo, int flags);
/* Answers those that are ready. Returns the milliseconds until it is due again, or -1. */
int fifos_attend(void);
