/* Takes the merged output as it comes, up to a limit. A failure never ends the command. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "launcher/supervise/sink.h"

#define SPOOL_DEFAULT_LIMIT (INT64_C(2) << 30)

typedef struct {
    int fd;
    const char *name;
    int64_t limit, size;
    const char *problem; /* why it stopped short, or NULL */
    Sink sink;           /* `fd` may be a pipe or a socket, whose reader must not stop the clock */
} Spool;

void spool_write(Spool *spool, const char *bytes, size_t length);
/* Turns a failure of the sink into `problem`. */
void spool_check(Spool *spool);
