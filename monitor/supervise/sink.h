/* Writing to a descriptor of the caller's without ever blocking the loop, and without making it
 * non-blocking for the others who share it. */
#pragma once

#include "base/buffer.h"
#include "monitor/supervise/loop.h"

typedef enum { SINK_DIRECT, SINK_SOCKET, SINK_POLLED } SinkMode;

typedef struct {
    Watch watch;
    SinkMode mode;
    Buffer pending;
    size_t sent;                  /* of `pending` */
    int error;                    /* of the first write that failed; all later ones are dropped */
    void (*on_idle)(void *owner); /* called when what was pending has gone or failed; may be NULL */
    void *owner;
} Sink;

/* The sink must not move afterwards. */
void sink_open(Sink *sink, int fd, void (*on_idle)(void *owner), void *owner);
/* What the descriptor does not take at once is kept. Stop producing while sink_is_busy. */
void sink_write(Sink *sink, const char *bytes, size_t length);
bool sink_is_busy(const Sink *sink);
/* Drops what is pending, and fails the sink with `error` unless that is 0. */
void sink_close(Sink *sink, int error);
