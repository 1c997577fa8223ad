/* The redacted lines of a file, in flat memory whatever its size. */
#pragma once

#include "monitor/secrets/redact.h"

enum { LINE_MAX_KEPT = 1 << 20 };

typedef struct {
    int64_t number;
    const char *text; /* without its LF or CRLF, and at most LINE_MAX_KEPT bytes of it */
    size_t length, full_length;
} Line;

typedef enum { LINES_READ, LINES_BINARY, LINES_FAILED /* see errno */ } LinesResult;

/* Calls `visit` for each line until it returns false. */
LinesResult lines_each(int fd, const Redactor *redactor, bool (*visit)(void *, const Line *),
                       void *owner);
/* The same, but it fails with ETIMEDOUT once clock_ms has reached the deadline. */
LinesResult lines_each_until(int fd, const Redactor *redactor, int64_t deadline_ms,
                             bool (*visit)(void *, const Line *), void *owner);
/* At most `most` bytes of the line from `start` on, with a marker for each part left out. */
const char *line_excerpt(const Line *line, size_t start, size_t most);
/* Judges a file by its first bytes. */
bool bytes_are_binary(const char *bytes, size_t length);
