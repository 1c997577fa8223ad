/* DNS over TCP, where each message follows its length. */
#pragma once

#include "monitor/net/endpoint.h"
#include "monitor/net/state.h"

/* Listens at the resolver's address, on the socket that init made. */
bool dns_streams_begin(Network *network);
/* Takes over `client`, a non-blocking connection to the resolver. */
void dns_streams_accept(Network *network, int client, Endpoint dialled);
void dns_streams_finish(void);
