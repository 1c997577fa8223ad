/* The one line between the supervisor and init: fixed-size messages, each
 * with at most one descriptor. The command never holds either end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    /* To the supervisor. */
    NOTICE_READY,        /* the sandbox is ready; may carry the new root */
    NOTICE_HOST_REFUSED, /* no namespaces here; `text` is the symptom */
    NOTICE_FAILED,       /* `value` is the exit status, `text` the error */
    NOTICE_STOPPED,      /* the command was stopped by the signal `value` */
    NOTICE_TRACING,      /* carries the listener; or `text` says why there is none */
    NOTICE_TIMED_OUT,
    NOTICE_ENDED, /* every process is gone; `value` is the command's wait status */
    /* To the sandbox. */
    NOTICE_RELEASE,   /* start the command */
    NOTICE_SIGNAL,    /* pass the signal `value` on */
    NOTICE_TERMINATE, /* SIGTERM for all, and SIGKILL after the grace period */
    NOTICE_KILL,
    /* Both ways, on the channel of sandbox/socket_factory.c. */
    NOTICE_SOCKET,
} NoticeKind;

typedef struct {
    NoticeKind kind;
    int value;
    int64_t cpu_ms, peak_memory, tasks_left;
    char text[1024];
} Notice;

/* `fd` is -1 for none. */
bool notice_send(int channel, const Notice *message, int fd);
bool notice_tell(int channel, NoticeKind kind, int value);
/* Sends the recorded error. */
bool notice_tell_error(int channel, NoticeKind kind);
/* False, with EPIPE, once the other end is gone. A descriptor goes to *fd, or is closed if that is
 * NULL. */
bool notice_receive(int channel, Notice *message, int *fd);
