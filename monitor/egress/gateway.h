/* The monitor's side of the gateway (worker/gateway.c): starts it, hands it the connections to
 * hosts with a hidden secret or an `http` rule, and records what it reports. */
#pragma once

#include "monitor/net/state.h"

typedef struct Gateway Gateway;

/* Before the sandbox is planned. Where the run needs one, sets `*gateway` and `needs->trust`. */
bool gateway_open(Gateway **gateway, SandboxNeeds *needs);
/* After network_begin. This and gateway_close also take NULL. */
bool gateway_begin(Gateway *gateway, Network *network);
void gateway_close(Gateway *gateway);
/* For `explain`: fails where gateway_open would, and leaves no process. */
bool gateway_rehearse(SandboxNeeds *needs);
