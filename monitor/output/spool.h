/* Takes the merged output as it comes, up to a limit. A failure never ends the command. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "monitor/supervise/sink.h"

#define SPOOL_DEFAULT_LIMIT (INT64_C(2) << 30)

typedef struct {
    int fd;
    const char *name;
    int64_t limit, size;
    int64_t room_to_leave; /* on its disk */
    const char *problem;   /* why it stopped short, or NULL */
    Sink sink; /* `fd` may be a pipe or a socket, whose reader must not stop the clock */
} Spool;

/* For a disk that others need too: stops short of the last `most` bytes, or of half of what is
 * free. */
void spool_leave_room(Spool *spool, int64_t most);
void spool_write(Spool *spool, const char *bytes, size_t length);
/* Turns a failure of the sink into `problem`. */
void spool_check(Spool *spool);
