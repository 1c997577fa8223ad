/* The monitor's handle on a worker. Trust nothing in its replies, and send a secret to none but
 * the gateway. */
#pragma once

#include <sys/types.h>

#include "ipc/worker_messages.h"

/* The caller sets the first three; the rest start as zero. */
typedef struct {
    WorkerKind kind;
    size_t largest_reply;
    const Message *setup; /* the body and descriptor that it is started with; or NULL */
    pid_t pid;            /* 0 while none runs */
    int channel, pidfd, failures;
} Worker;

/* Starts the worker unless it runs. This and worker_call record why they failed, and leave
 * ETIMEDOUT in errno if it was the deadline. */
bool worker_start(Worker *worker, int64_t deadline_ms);
/* Its two halves, for a caller that has other work to do in between. */
bool worker_launch(Worker *worker, int64_t deadline_ms);
bool worker_await_ready(Worker *worker, int64_t deadline_ms);
/* Starts it if need be. A failure ends it; the next call starts another, up to a bound. */
bool worker_call(Worker *worker, const Message *request, Message *reply, int64_t deadline_ms);
/* For a reply that makes no sense: the same as a failed call. Returns false. */
bool worker_reject(Worker *worker);
/* Kills and reaps it, if it runs. */
void worker_stop(Worker *worker);
