/* Calls on sockets that block. The broker must not, so it keeps them and tries them again. */
#pragma once

#include "broker/socket_table.h"

typedef int SocketHandler(const Call *call, Socket *socket);

/* In the epoll set `events`, `event` is kept for waiting_tick. */
void waiting_begin(int events, uint32_t event);
void waiting_tick(void);

/* What a handler returns in place of -EAGAIN. `limit` is SO_RCVTIMEO or SO_SNDTIMEO. */
int waiting_block(const Call *call, const Socket *socket, SocketHandler *handler, int limit);
void waiting_wake(const Socket *socket);
