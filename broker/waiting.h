/* Calls that block. The broker must not, so it keeps them and tries them again. */
#pragma once

#include "broker/socket_table.h"

typedef int SocketHandler(const Call *call, Socket *socket);

typedef struct Waiter {
    Call call;
    int (*retry)(const struct Waiter *waiter); /* returns what a handler does */
    int interval_ms;
    int fd, flags; /* of an open; else -1 */
    ino_t inode;   /* of a socket; else 0 */
    SocketHandler *handler;
    int64_t due_ms, deadline_ms; /* 0 for at once, and for none */
} Waiter;

/* Takes over `fd`. False if there is no room. */
bool waiting_add(Waiter waiter);
bool waiting_has_any(void);
/* Tries those that are due. Returns the milliseconds until the next is, or -1 if none waits. */
int waiting_attend(void);

/* What a socket's handler returns in place of -EAGAIN. `limit` is SO_RCVTIMEO or SO_SNDTIMEO. */
int waiting_block(const Call *call, const Socket *socket, SocketHandler *handler, int limit);
void waiting_wake(const Socket *socket);
