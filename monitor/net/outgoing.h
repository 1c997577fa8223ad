/* Which listeners lead out of the sandbox, and where a connection through one may go. */
#pragma once

#include "monitor/net/state.h"

/* Opens the listeners that need no look-up: listed addresses, localhost and "*". */
bool outgoing_begin(Network *network);
/* Keeps the addresses that the guard lets `name` lead to, and opens their listeners. */
void outgoing_admit(Network *network, const char *name, Addresses *addresses);
/* Puts in `denied` why there was no listener at this endpoint. */
void outgoing_note_refusal(Network *network, Endpoint dialled);
