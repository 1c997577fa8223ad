/* Asks the proxy, with CONNECT, for a tunnel to a host. */
#pragma once

#include "monitor/net/state.h"

typedef enum { TUNNEL_PENDING, TUNNEL_OPEN, TUNNEL_FAILED } TunnelState;

/* `fd` has just been connected to the proxy. */
bool tunnel_request(const Network *network, int fd, const char *host, unsigned port);
/* Takes the proxy's reply once it is whole, and nothing after it. Says why a tunnel failed. */
TunnelState tunnel_read_reply(Network *network, int fd, const char *host, unsigned port);
/* Says that there is no tunnel to that host. */
void tunnel_blame(const Network *network, const char *host, unsigned port, const char *why);
