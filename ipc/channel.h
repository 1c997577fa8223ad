/* The one line between the supervisor and init: fixed-size messages, each
 * with at most one descriptor. The command never holds either end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    /* To the supervisor. */
    MESSAGE_READY,        /* the sandbox is ready; may carry the new root */
    MESSAGE_HOST_REFUSED, /* no namespaces here; `text` is the symptom */
    MESSAGE_FAILED,       /* `value` is the exit status, `text` the error */
    MESSAGE_STOPPED,      /* the command was stopped by the signal `value` */
    MESSAGE_TRACING,      /* carries the listener; or `text` says why there is none */
    MESSAGE_TIMED_OUT,
    MESSAGE_ENDED, /* every process is gone; `value` is the command's wait status */
    /* To the sandbox. */
    MESSAGE_RELEASE,   /* start the command */
    MESSAGE_SIGNAL,    /* pass the signal `value` on */
    MESSAGE_TERMINATE, /* SIGTERM for all, and SIGKILL after the grace period */
    MESSAGE_KILL,
    /* Both ways, on the channel of sandbox/socket_factory.c. */
    MESSAGE_SOCKET,
} MessageKind;

typedef struct {
    MessageKind kind;
    int value;
    int64_t cpu_ms, peak_memory, tasks_left;
    char text[1024];
} Message;

/* `fd` is -1 for none. */
bool channel_send(int channel, const Message *message, int fd);
bool channel_tell(int channel, MessageKind kind, int value);
/* Sends the recorded error. */
bool channel_tell_error(int channel, MessageKind kind);
/* False, with EPIPE, once the other end is gone. A descriptor goes to *fd, or is closed if that is
 * NULL. */
bool channel_receive(int channel, Message *message, int *fd);
