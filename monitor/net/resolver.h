/* The stub resolver. A granted name is looked up by the host's own resolver, on a thread, so that a
 * slow answer holds nothing else up. Any other name is never looked up. */
#pragma once

#include "monitor/net/state.h"

enum { QUERY_MAX_SIZE = 1500 };

/* How a reply gets back. The last two mean what `send` takes them to mean. */
typedef struct ReplyPath {
    void (*send)(const struct ReplyPath *path, const unsigned char *packet, size_t length);
    uint64_t ticket;
    SocketAddress to;
} ReplyPath;

bool resolver_begin(Network *network);
/* The one way in for a query. Replies once, now or later; or returns false and never does. */
bool resolver_ask(Network *network, const unsigned char *packet, size_t length,
                  const ReplyPath *path);
