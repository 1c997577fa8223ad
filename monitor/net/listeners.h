/* The listeners through which connections leave or enter the sandbox. */
#pragma once

#include "monitor/net/state.h"

typedef enum {
    LISTENER_INSIDE,
    LISTENER_ON_DEMAND, /* inside; the oldest is closed when there are too many */
    LISTENER_OUTSIDE,
} ListenerKind;

/* Takes over `client`. */
typedef void ListenerHandler(Network *network, int client, Endpoint dialled);

/* True also if a listener is there already. Reports through errno. */
bool listener_open(Network *network, ListenerKind kind, Endpoint endpoint,
                   ListenerHandler *handler);
/* The same, on an IPv4 socket of the sandbox's that it takes over. */
bool listener_adopt(Network *network, int fd, Endpoint endpoint, ListenerHandler *handler);
/* A host without IPv6 does without the second. */
bool listener_open_pair(Network *network, ListenerKind kind, const char *ipv4, const char *ipv6,
                        unsigned port, ListenerHandler *handler);
/* On the host's loopback. Reports through errno. */
bool listener_port_is_free(unsigned port);
/* Lets through those who are already waiting to leave, and closes every listener. */
void listeners_close(Network *network);
