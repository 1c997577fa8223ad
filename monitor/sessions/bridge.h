/* Makes one loopback of several. A command that must not use the session's relay has a network
 * namespace of its own. For each TCP server in one namespace, the holder listens in all the others,
 * and carries the connections across. */
#pragma once

#include "base/buffer.h"
#include "policy/keys/hosts.h"

typedef struct Loopback {
    int namespace, table; /* see sockets.h */
    Buffer withheld;      /* ports, as unsigned, whose servers stay its own */
    /* Why a port is not shared; NULL in the session's own. */
    void (*explain)(void *owner, unsigned port, const char *reason);
    void *owner;
    struct Loopback *next;
} Loopback;

/* `relayed` is the session's host list. */
void bridge_open(Loopback *sessions_own, Entries relayed);
void bridge_add(Loopback *loopback);
void bridge_remove(const Loopback *loopback);
/* Looks for servers that have come or gone. Fails, through errno, if they cannot be listed. */
bool bridge_update(void);
