/* All that init is told: first the sandbox to build, then the command to run in it. The monitor
 * works both out as data (monitor/plan), and nothing changes them afterwards. */
#pragma once

#include <linux/filter.h>
#include <sys/types.h>

#include "base/operation.h"
#include "ipc/wire.h"

typedef enum {
    STEP_FOLDER, /* an empty folder */
    STEP_FILE,   /* a file that holds `source`, which is text unless it has a `size` */
    STEP_LINK,   /* a link to `source`, unless the host's own is already there */
    STEP_TMPFS,  /* of `size` bytes */
    STEP_PROC,
    STEP_SHIELD, /* see sandbox/proc_shield.h */
    STEP_DEVPTS,
    STEP_BIND,    /* the host's `source` */
    STEP_REBIND,  /* the sandbox's own `source` */
    STEP_SCRATCH, /* a session's `source`, in which things are made as in a tmpfs */
    STEP_OVERLAY, /* the host's `source`, with writes going to `layer` in the store */
    STEP_MASK,    /* something unreadable, on top of the target */
    STEP_RULE,    /* no mount: only a Landlock rule */
    STEP_MODE,    /* gives a folder the mode in `attributes`, if it is one that was made here */
    STEP_SEAL,    /* makes a tmpfs read-only */
} MountStepKind;

/* Beside the operations: the right to connect to a Unix socket of the host. */
enum { OP_CONNECT = OPS_ALL + 1 };

typedef struct {
    MountStepKind kind;
    const char *target; /* in the sandbox */
    const char *source;
    unsigned attributes; /* MOUNT_ATTR_ flags, besides nosuid; without namespaces, a mode */
    unsigned ops;        /* what Landlock allows at and below the target */
    int64_t size;
    size_t layer;
    unsigned withheld; /* those of `ops` that only the broker gets */
} MountStep;

static inline size_t step_file_size(const MountStep *step)
{
    return step->size ? (size_t)step->size : strlen(step->source);
}

/* Which of the lists of steps in sandbox/setup.c init takes. */
typedef enum {
    SETUP_NONE,
    SETUP_NAMESPACES,
    SETUP_LANDLOCK_ONLY,
    SETUP_NETWORK_ONLY,
    SETUP_BROKERED,
    SETUP_KINDS
} SetupKind;

/* The lists in profiles/syscalls. They are installed in this order, so the allow-lists are last. */
typedef enum {
    FILTER_NO_SETGID,
    FILTER_NESTED_PINNED,
    FILTER_NESTED_ROOT,
    FILTER_LANDLOCK_ONLY,
    FILTER_LANDLOCK_ONLY_OFFLINE,
    FILTER_LANDLOCK_ONLY_NO_UNIX,
    FILTER_LANDLOCK_ONLY_ROOT,
    FILTER_STRICT,
    FILTER_DEFAULT,
    FILTER_NESTED,
    FILTER_KINDS,
} FilterKind;

typedef VEC(int) Descriptors;

typedef struct {
    SetupKind setup;
    uid_t outer_uid, uid;
    gid_t outer_gid, gid;

    VEC(MountStep) steps;
    const char
        *scratch;      /* the folder that holds the private home and /tmp; NULL if there is none */
    const char *store; /* of staged writes, on the host; NULL for the scratch folder */
    const char *cwd;

    int landlock_abi;    /* 0 if Landlock is not used */
    bool has_file_rules; /* Landlock judges file access */
    bool filters[FILTER_KINDS];
    bool defers_filters;       /* see sandbox/deferred_filters.h */
    bool makes_setgid_folders; /* see monitor/plan/setgid.h */
    int64_t pids;

    bool has_host_network;
    bool joins_network;      /* init is born in a session's, which is ready */
    bool has_relay;          /* every address is local, so that the monitor can listen at any */
    bool shares_network;     /* the monitor needs a socket of the sandbox's network namespace */
    VEC(unsigned) published; /* ports on which the broker lets the host reach the command */
    uint32_t spare_ports;    /* see monitor/plan/spare_ports.h */
    Buffer brokered_files;   /* see policy/grant/brokered.h */

    Descriptors kept;     /* besides 0 to 2 */
    bool shares_terminal; /* stay in the caller's job, so that the terminal's keys reach the command
                           */
    bool owns_terminal;   /* stdin is a terminal made for the command */
} SandboxSpec;

typedef enum { TRACE_NONE, TRACE_CALLS, TRACE_DATAGRAMS_TOO, TRACE_CONNECTIONS } Tracing;
typedef VEC(struct sock_filter) FilterCode;

typedef struct {
    const char *path;
    Strings words, environment;
    Strings denied_syscalls;
    Tracing tracing;
    FilterCode trace_filter; /* if any, it stands in for the lists and `denied_syscalls` too */
    bool needs_tracing;      /* the run is pointless without it */
    bool ignores_hangup;
    int64_t timeout_ms;
} CommandSpec;

void wire_sandbox_spec(Wire *wire, SandboxSpec *spec);
void wire_command_spec(Wire *wire, CommandSpec *spec);
