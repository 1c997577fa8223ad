/* What the gateway can carry over an open link. */
#pragma once

#include "worker/link.h"

extern const Protocol protocol_http1, protocol_http2;
/* Bytes as they come, scrubbed on the way in: a WebSocket, or what is not HTTP. */
extern const Protocol protocol_tunnel;
