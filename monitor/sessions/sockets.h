/* The sockets of network namespaces that the holder owns but is not in. These report through errno.
 */
#pragma once

#include "monitor/net/endpoint.h"

typedef struct {
    Endpoint endpoint; /* its own end */
    uint32_t inode;
    bool is_ipv6, is_ipv6_only;
} Socket;

/* A new socket there. */
int socket_in(int namespace, int family, int type, int protocol);
/* A `table` is a sock_diag socket of the namespace. */
int socket_table_open(int namespace);
/* Visits each socket that listens, or for UDP, that is not connected. */
bool socket_table_servers(int table, int protocol, void (*visit)(void *owner, const Socket *),
                          void *owner);
/* The inode of the socket at `client` that is sending to `server`, or 0. */
uint32_t socket_table_find(int table, int protocol, Endpoint client, Endpoint server);
/* Whether a process in that /proc has the socket open. It gives up among very many descriptors. */
bool socket_is_held(int proc, uint32_t inode);
