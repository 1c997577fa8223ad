/* The holder's end of the links to running commands (link.h). It tells each what the shared relay
 * did for it, and bridges the loopbacks of those that stand apart. */
#pragma once

#include "monitor/net/state.h"
#include "monitor/sessions/record.h"

/* Once the relay has begun, if there is one. `namespace` is the session's network namespace. */
bool roster_open(const Session *session, Network *network, Attempts *denied, int namespace);
/* After each turn of the loop. */
void roster_settle(void);
/* Before the holder ends. */
void roster_close(void);
