/* The kernel allows one listener. So in a traced run the monitor receives every call, notes it, and
 * forwards those that are the broker's, which answers them itself. */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>

/* Takes over `line`, a stream socket on which the broker reads notifications. */
void forward_begin(int line);
bool forward_has_begun(void);
/* False if the broker has gone. Never waits: the broker may be waiting for the monitor. */
bool forward_call(const struct seccomp_notif *notice);
void forward_finish(void);
