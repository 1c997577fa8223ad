/* Bytes that grow. After any addition they are followed by a NUL that `length` does not count. */
#pragma once

#include "base/arena.h"

typedef struct {
    char *data;
    size_t length, room;
} Buffer;

#define AUTO_BUFFER __attribute__((cleanup(buffer_free))) Buffer

void buffer_add(Buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF(2);
void buffer_vformat(Buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void buffer_truncate(Buffer *buffer, size_t length);
void buffer_drop_front(Buffer *buffer, size_t length);
/* Moves the contents to the arena as a string and empties the buffer. */
char *buffer_keep(Buffer *buffer);
void buffer_free(Buffer *buffer);
