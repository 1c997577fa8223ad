/* The listeners through which connections leave or enter the sandbox. */
#pragma once

#include "monitor/net/network.h"

/* The command has no capabilities, so it cannot bind a lower port. */
enum { FIRST_UNPRIVILEGED_PORT = 1024 };

typedef enum {
    DOOR_INSIDE,
    DOOR_ON_DEMAND, /* inside; the oldest is closed when there are too many */
    DOOR_OUTSIDE,
} DoorKind;

/* Takes over `client`. */
typedef void DoorHandler(Network *network, int client, Endpoint dialled);

/* True also if a door is there already. Reports through errno. */
bool door_open(Network *network, DoorKind kind, Endpoint endpoint, DoorHandler *handler);
/* A host without IPv6 does without the second. */
bool door_open_pair(Network *network, DoorKind kind, const char *ipv4, const char *ipv6,
                    unsigned port, DoorHandler *handler);
/* Lets through those who are already waiting to leave, and closes every door. */
void doors_close(Network *network);
