/* What the monitor and init say to each other. The command never holds either end of the channel,
 * and the monitor never waits for an answer once the command runs. */
#pragma once

#include <signal.h>

#include "ipc/channel.h"

typedef enum {
    /* To init. The first two carry what ipc/spec.h describes, and the others a Notice. */
    NOTICE_BUILD, /* may carry a cgroup.procs to join */
    NOTICE_START,
    NOTICE_SIGNAL,    /* pass the signal `value` on */
    NOTICE_TERMINATE, /* SIGTERM for all, and SIGKILL after the grace period */
    NOTICE_KILL,
    /* To the monitor. */
    NOTICE_SOCKET,           /* carries the NetworkSocket `value` */
    NOTICE_READY,            /* the sandbox is built; carries its root */
    NOTICE_FAILED,           /* `value` is the exit status, `text` the error */
    NOTICE_STOPPED,          /* the command was stopped by the signal `value` */
    NOTICE_TRACING,          /* carries the listener; or `text` says why there is none */
    NOTICE_LISTENER_REFUSED, /* the command asked for the one that init holds */
    NOTICE_NAME_REFUSED,     /* by the broker; `text` is the new name, and why */
    NOTICE_CALL_INTERRUPTED, /* see broker/interruptions.h */
    NOTICE_BROKER_KILLED,    /* by the signal `value` */
    NOTICE_TIMED_OUT,
    NOTICE_ENDED, /* every process is gone; `value` is the command's wait status */
} NoticeKind;

enum { GRACE_MS = 2000 }; /* between SIGTERM and SIGKILL */

/* Sockets of the sandbox's network namespace. The raw ones take a capability to make. */
typedef enum {
    SOCKET_UDP,
    SOCKET_TCP,
    SOCKET_RAW_IPV4,
    SOCKET_RAW_IPV6,
    NETWORK_SOCKETS,
    SOCKET_BROKER = 0, /* with no namespace there is only this one, the line to the broker */
} NetworkSocket;

/* Where a host that allows no namespaces said so. */
typedef enum { BARRIER_NONE, BARRIER_CLONE, BARRIER_ID_MAP, BARRIER_MOUNT, BARRIER_PROC } Barrier;

typedef struct {
    Barrier barrier;
    int error; /* errno */
} HostSymptom;

typedef struct {
    NoticeKind kind;
    int value;
    HostSymptom symptom;
    int64_t cpu_ms, peak_memory, tasks_left;
    const char *text;
} Notice;

/* `fd` is -1 for none. */
bool notice_send(int channel, const Notice *notice, int fd);
bool notice_tell(int channel, NoticeKind kind, int value);
/* False, with EPIPE, once the other end is gone. The text and the descriptor lie in `message`. */
bool notice_receive(int channel, Message *message, Notice *notice);
/* The signals that are passed on to the command. */
sigset_t forwarded_signals(void);
