/* What the monitor and its workers say to each other. The kind of the first message is a
 * WorkerKind. It and each request after it get one reply. */
#pragma once

#include "ipc/channel.h"

typedef enum {
    /* Set up with a socket. A request's kind is an address family; the reply carries a TCP socket
     * of the same network namespace, or its kind is an errno. */
    WORKER_SOCKETS,
    WORKER_KINDS,
} WorkerKind;

/* If the first message is refused, the body says why. */
enum { REPLY_DONE, REPLY_REFUSED };
