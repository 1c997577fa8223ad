#include "ipc/wire.h"

static size_t left(const Wire *wire)
{
    return wire->bytes->length - wire->at;
}

void wire_bytes(Wire *wire, void *bytes, size_t length)
{
    if (!wire->is_reading) {
        buffer_add(wire->bytes, bytes, length);
    } else if (wire->is_broken || length > left(wire)) {
        wire->is_broken = true;
        memset(bytes, 0, length);
    } else {
        memcpy(bytes, wire->bytes->data + wire->at, length);
        wire->at += length;
    }
}

/* Each item takes at least a byte, which bounds what a false count can make the reader allocate. */
void wire_count(Wire *wire, size_t *count)
{
    WIRE_VALUE(wire, *count);
    if (wire->is_reading && *count > left(wire)) {
        wire->is_broken = true;
        *count = 0;
    }
}

void wire_text(Wire *wire, const char **text)
{
    size_t size = !wire->is_reading && *text ? strlen(*text) + 1 : 0;
    wire_count(wire, &size);
    if (!wire->is_reading) {
        buffer_add(wire->bytes, *text, size);
        return;
    }
    const char *start = size ? wire->bytes->data + wire->at : NULL;
    wire->is_broken |= start && start[size - 1];
    *text = wire->is_broken ? NULL : start;
    wire->at += size;
}

void wire_strings(Wire *wire, Strings *strings)
{
    WIRE_COUNT(wire, *strings);
    EACH (text, *strings)
        wire_text(wire, text);
}

bool wire_is_done(const Wire *wire)
{
    return !wire->is_broken && left(wire) == 0;
}
