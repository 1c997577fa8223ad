/* What the command reached: the result's `connections`. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *host;
    unsigned port;
    uint64_t count, sent, received;
} Tally;

typedef struct {
    VEC(Tally) tallies;
    bool has_overflowed;
    void (*divert)(Tally tally); /* if set, it gets each connection, and none is kept */
} Traffic;

/* Counts one more connection. */
void traffic_add(Traffic *traffic, const char *host, unsigned port, uint64_t sent,
                 uint64_t received);
/* `traffic` may be NULL. */
cJSON *traffic_json(const Traffic *traffic);
