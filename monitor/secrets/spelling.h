/* The ways in which a stream may write one character of a text that is looked for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What a spelling starts with, unless that is the byte itself. */
#define SPELLING_OPENERS "%\\\r-_+"
enum { MAX_SPELLINGS = 8 };

typedef struct {
    const char *text, *label;
    bool is_base64;    /* line breaks may break it up */
    bool spans_labels; /* dots may break it up, as in a host name */
} Needle;

/* One way to write the needle's next `covers` bytes. It is never shorter than they are. */
typedef struct {
    char text[13];
    size_t covers;
    bool ignores_case;
} Spelling;

/* The spellings of `next` that start with the byte `first`. */
size_t spellings_of(const Needle *needle, const char *next, char first, Spelling *out);
size_t spellings_all(const Needle *needle, const char *next, Spelling *out);
