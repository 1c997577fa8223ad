#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buffer_add(Buffer *buffer, const void *bytes, size_t length)
{
    if (!buffer->data || buffer->length + length >= buffer->room) {
        buffer->room = (buffer->length + length) * 3 / 2 + 64;
        buffer->data = must_have(realloc(buffer->data, buffer->room));
    }
    if (length > 0)
        memcpy(buffer->data + buffer->length, bytes, length);
    buffer_truncate(buffer, buffer->length + length);
}

void buffer_add_text(Buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_vformat(Buffer *buffer, const char *format, va_list arguments)
{
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    buffer_add(buffer, must_have(length < 0 ? NULL : text), (size_t)length);
    free(text);
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

void buffer_truncate(Buffer *buffer, size_t length)
{
    buffer->length = length;
    if (buffer->data)
        buffer->data[length] = '\0';
}

void buffer_drop_front(Buffer *buffer, size_t length)
{
    if (length == 0)
        return;
    memmove(buffer->data, buffer->data + length, buffer->length - length);
    buffer_truncate(buffer, buffer->length - length);
}

char *buffer_keep(Buffer *buffer)
{
    char *text = arena_alloc(buffer->length + 1);
    if (buffer->length)
        memcpy(text, buffer->data, buffer->length);
    buffer_free(buffer);
    return text;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}
