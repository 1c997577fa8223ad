/* A file that takes the merged output as it comes, up to a limit. It never holds the command up. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPOOL_DEFAULT_LIMIT (INT64_C(2) << 30)

typedef struct {
    int fd;
    const char *name;
    int64_t limit, size;
    const char *problem; /* why it stopped short, or NULL */
} Spool;

void spool_write(Spool *spool, const char *bytes, size_t length);
