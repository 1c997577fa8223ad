#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* The size of the well-formed character that starts `bytes`, or 0 if there is none. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *point);
void utf8_encode(Buffer *out, uint32_t point);
/* The length of `bytes` without a last character that is cut short. */
size_t utf8_whole_length(const char *bytes, size_t length);
/* How many of the first bytes are the remains of a character that began earlier. */
size_t utf8_leading_remains(const char *bytes, size_t length);
