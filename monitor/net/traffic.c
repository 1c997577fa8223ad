#include "monitor/net/traffic.h"

#include "base/warning.h"

enum { TALLIES_MAX = 1024 };

static Tally *tally_of(Traffic *traffic, const char *host, unsigned port)
{
    EACH (known, traffic->tallies)
        if (known->port == port && text_equal(known->host, host))
            return known;
    if (traffic->tallies.count == TALLIES_MAX)
        return NULL;
    PUSH(traffic->tallies, (Tally){text_format("%s", host), port});
    return &traffic->tallies.at[traffic->tallies.count - 1];
}

void traffic_add(Traffic *traffic, const char *host, unsigned port, uint64_t sent,
                 uint64_t received)
{
    if (traffic->divert) {
        traffic->divert((Tally){host, port, 1, sent, received});
        return;
    }
    Tally *tally = tally_of(traffic, host, port);
    if (tally) {
        tally->count++;
        tally->sent += sent;
        tally->received += received;
    } else if (!traffic->has_overflowed) {
        traffic->has_overflowed = true;
        warning("`connections` lists only the first %d hosts and ports", TALLIES_MAX);
    }
}

cJSON *traffic_json(const Traffic *traffic)
{
    cJSON *array = must_have(cJSON_CreateArray());
    for (size_t i = 0; traffic && i < traffic->tallies.count; i++) {
        const Tally *tally = &traffic->tallies.at[i];
        cJSON *item = json_append(array, cJSON_CreateObject());
        json_set(item, "host", json_text(tally->host));
        json_set(item, "port", cJSON_CreateNumber(tally->port));
        json_set(item, "count", cJSON_CreateNumber((double)tally->count));
        json_set(item, "sent", cJSON_CreateNumber((double)tally->sent));
        json_set(item, "received", cJSON_CreateNumber((double)tally->received));
    }
    return array;
}
