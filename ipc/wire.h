/* The body of a message. A structure is described once, by a function that calls these for each of
 * its fields; the same function then writes it or reads it. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

typedef struct {
    Buffer *bytes;
    bool is_reading;
    size_t at;
    bool is_broken; /* the bytes ran out, and all that was read since is empty */
} Wire;

#define WIRE_WRITING(buffer) ((Wire){.bytes = (buffer)})
#define WIRE_READING(buffer) ((Wire){.bytes = (buffer), .is_reading = true})

/* For a number, or a structure without pointers. */
#define WIRE_VALUE(wire, field) wire_bytes(wire, &(field), sizeof(field))
/* Passes the count, and makes room when reading. The items follow one by one. */
#define WIRE_COUNT(wire, vec)                                                      \
    do {                                                                           \
        wire_count(wire, &(vec).count);                                            \
        if ((wire)->is_reading)                                                    \
            (vec).at = arena_alloc(((vec).room = (vec).count) * sizeof *(vec).at); \
    } while (0)

void wire_bytes(Wire *wire, void *bytes, size_t length);
void wire_count(Wire *wire, size_t *count);
/* May be NULL. What is read lies in the message, and lasts as long as that. */
void wire_text(Wire *wire, const char **text);
void wire_strings(Wire *wire, Strings *strings);
/* Whether exactly the whole message has been read. */
bool wire_is_done(const Wire *wire);
