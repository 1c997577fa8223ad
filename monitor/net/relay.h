/* Carries bytes, ends of stream and resets between two TCP sockets. Bytes are only peeked at until
 * the other side has taken them, so nothing is buffered here and back-pressure is the kernel's. */
#pragma once

#include "monitor/net/inspection.h"

/* Resets and closes a socket. */
void relay_refuse(int fd);
/* `route` is NULL for a client that comes in. If the run ends before relay_connect, `abandon` is
 * called and must call it. */
Connection *relay_accept(Network *network, int client, const Route *route,
                         void (*abandon)(void *dialler), void *dialler);
/* Starts carrying, or with a `server` of -1, resets the client. */
void relay_connect(Connection *connection, int server);
/* Counts the connections of a command that has ended (Network.sender), open as they may be. */
void relay_put_on_record(Network *network, uint64_t sender);
/* After the run, delivers what the command had sent. */
void relay_finish(Network *network);
