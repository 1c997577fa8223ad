/* What the command reached: the result's `connections`. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *host;
    unsigned port;
    uint64_t count, sent, received;
} Tally;

typedef struct {
    VEC(Tally *) tallies;
    Tally rest; /* of those past the bound */
} Traffic;

/* Counts one more connection. The tally lasts as long as the process. */
Tally *traffic_add(Traffic *traffic, const char *host, unsigned port);
/* `traffic` may be NULL. */
cJSON *traffic_json(const Traffic *traffic);
