/* The line between two of cordon's processes: a stream socket that carries whole messages, each
 * with at most one descriptor. These report through errno. */
#pragma once

#include "base/buffer.h"
#include "base/interrupt.h"

typedef struct {
    uint32_t kind;
    Buffer body;
    int fd; /* or -1 */
} Message;

/* Declares a message that is freed, and its descriptor closed, at the end of its scope. */
#define AUTO_MESSAGE(name) __attribute__((cleanup(message_free))) Message name = {.fd = -1}
void message_free(Message *message);

/* `fd` is -1 for none. Both fail with ETIMEDOUT at the deadline, and leave the channel unusable. */
bool channel_send(int channel, uint32_t kind, const Buffer *body, int fd, int64_t deadline_ms);
/* Fails with EPIPE once the other end is gone, and with EMSGSIZE for a body over `limit`. */
bool channel_receive(int channel, size_t limit, Message *message, int64_t deadline_ms);
