/* The broker's side of the relay and the resolver. The monitor judges all that takes this way. */
#pragma once

#include "broker/place.h"
#include "ipc/channel.h"

typedef void AnswerHandler(uint64_t asker, const void *reply, size_t length);

void way_out_begin(int monitor, AnswerHandler *handler);
/* Takes one message from the monitor, if there is one. */
void way_out_hear(void);
void way_out_ask(uint64_t asker, const void *query, size_t length);

bool way_out_is_open(Place place);
/* A listener for one connection, or -1 with errno set. */
int way_out_open_gate(bool is_ipv4);
/* Hands the far end of `client`, which has connected to `gate`, to the relay. */
bool way_out_hand_over(int gate, int client, Place place);
