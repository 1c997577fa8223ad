/* Which listeners lead out of the sandbox, and where a connection through one may go. */
#pragma once

#include "monitor/net/state.h"

/* Opens the listeners that need no look-up: listed addresses, localhost and "*". */
bool outgoing_begin(Network *network);
/* Keeps the addresses that the guard lets `name` lead to, and opens their listeners. */
void outgoing_admit(Network *network, const char *name, Addresses *addresses);
/* The one way out: judges a connection that the command made to `dialled`, then dials and carries
 * it, or resets it. Takes over `client`, a non-blocking TCP socket. */
void outgoing_connect(Network *network, int client, Endpoint dialled);
/* Whether a listener would be open there. outgoing_connect still judges. */
bool outgoing_is_open(const Network *network, Endpoint dialled);
/* Puts in `denied` why there was no listener at this endpoint. */
void outgoing_note_refusal(Network *network, Endpoint dialled);
