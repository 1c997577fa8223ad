/* Bounds a stream to `max_output`: its start passes at once, its end is kept for last, and a marker
 * stands for the rest. Cuts fall between UTF-8 characters. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

enum { CLIP_DEFAULT_CAPTURE = 1 << 20, CLIP_MAX_TAIL = 512 << 10 };

typedef struct {
    int64_t limit, passed, seen;
    bool head_is_full;
    Buffer tail;
} Clip;

/* Returns how many of the first bytes belong to the start, and so are the caller's to pass on. */
size_t clip_take(Clip *clip, const char *bytes, size_t length);
/* How many of the `remaining` bytes need not be read at all. They count as seen. */
int64_t clip_skip(Clip *clip, int64_t remaining);
bool clip_has_cut(const Clip *clip);
/* Appends the marker, if anything was cut, and the end. */
void clip_finish(Clip *clip, Buffer *out);
