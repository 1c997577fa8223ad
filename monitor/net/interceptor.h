/* Takes outgoing connections over from the relay, for hosts whose requests must be read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "monitor/net/endpoint.h"

typedef struct Connection Connection;

/* All NULL if the run has none. `host` is a granted name or address, in canonical form. */
typedef struct {
    /* May be asked many times, also about other names of the same address. */
    bool (*wants)(void *owner, const char *host, unsigned port);
    /* Takes over two connected, non-blocking sockets. The client's first bytes have come and are
     * unread; they may be of any protocol. A proxy's reply is gone from `server`. `host` lasts
     * until relay_release, which is owed. */
    void (*take)(void *owner, Connection *connection, int client, int server, const char *host,
                 unsigned port);
    /* A connection that it did not want goes on in TLS, or in another protocol that is not read. */
    void (*note_unread)(void *owner, Endpoint dialled);
    /* After the run, when no more will be taken: delivers the rest, and releases them all. */
    void (*finish)(void *owner);
    void *owner;
} Interceptor;

/* Adds to the bytes that the command sent and received on a connection that was taken. */
void relay_count(Connection *connection, uint64_t sent, uint64_t received);
/* Says that it has ended. Until then it counts against the bound on connections. */
void relay_release(Connection *connection);
