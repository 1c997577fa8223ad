/* Holds the names that a client states against the grant, since one address may serve many sites.
 * Of TLS that is the first ClientHello, and of HTTP/1 the head of every request. The relay shows
 * the client's bytes here before it lets them go. */
#pragma once

#include "ipc/name_messages.h"
#include "monitor/net/state.h"

/* Where an outgoing connection leads. */
typedef struct {
    char host[HOST_MAX_LENGTH + 1]; /* as granted; of several at the address, the one stated */
    Endpoint dialled;
    bool is_by_name; /* the address itself is not granted */
} Route;

typedef struct {
    Route route;
    uint64_t allowance; /* bytes that may pass unseen */
    Sequel expected;
    unsigned tunnel_port; /* of a CONNECT that the command sent to a proxy of its own */
    bool has_read_unit, is_refused;
    size_t held;                     /* bytes of a partial unit that were last seen */
    char passed[UNDECIDED_MAX_SIZE]; /* the start of this unit, let go as it might not be HTTP */
    size_t passed_length;
} Inspection;

typedef enum { CLIENT_PASSES, CLIENT_WAITS, CLIENT_REFUSED, CLIENT_INTERCEPTED } Ruling;

/* With no route, for a connection that comes in, all may pass. */
Inspection inspection_begin(const Network *network, const Route *route);
/* For when the allowance is used up. `bytes` are all that `client` has unread, up to
 * UNIT_MAX_SIZE. CLIENT_PASSES gives a new allowance. */
Ruling inspection_rule(Network *network, Inspection *inspection, int client, const char *bytes,
                       size_t length);
