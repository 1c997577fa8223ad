/* What WORKER_HELLO and WORKER_HTTP_NAMES are asked. Each request holds bytes from the start of one
 * unit of a stream, so they keep nothing between requests. The reply is a Reading. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The kind of a request to WORKER_HTTP_NAMES. WORKER_HELLO reads only a ClientHello. */
typedef enum { UNIT_REQUEST, UNIT_CHUNK, UNIT_PROXY_REPLY } Unit;

enum { UNIT_MAX_SIZE = 64 << 10, UNDECIDED_MAX_SIZE = 256 };

typedef enum {
    READING_OTHER,     /* another protocol */
    READING_UNDECIDED, /* a few words with no end of line: HTTP's start, or all of a message */
    READING_PARTIAL,
    READING_MALFORMED,
    READING_WHOLE,
} ReadingKind;

typedef enum { THEN_REQUEST, THEN_CHUNK, THEN_ANYTHING } Sequel;

typedef struct {
    char text[256]; /* a clean name or a canonical address; empty for none */
    uint32_t port;  /* of a target that a proxy would dial; else 0 */
} StatedName;

/* All but `kind` is about a whole unit. */
typedef struct {
    uint32_t kind, sequel;
    uint64_t length;     /* with the body that follows, unless that comes in chunks */
    StatedName names[2]; /* the server name or Host, and the host in the request's target */
    uint32_t status;     /* of a reply */
    uint32_t is_connect;
} Reading;
