/* Ends the command's TLS, and starts another with the server. The command's handshake waits for
 * the server's, so that both agree on the version of HTTP. */
#pragma once

#include "worker/link.h"

/* For a link whose client has begun with TLS. */
void handshake_begin(GatewayLink *link);
/* Takes the link as far towards LINK_OPEN as the sockets allow. */
void handshake_step(GatewayLink *link);
bool handshake_chose_http2(const GatewayLink *link);
