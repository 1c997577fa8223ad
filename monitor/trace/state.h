/* What the parts of the tracer share during a run. */
#pragma once

#include "monitor/net/endpoint.h"
#include "monitor/plan/trace_filter.h"
#include "monitor/supervise/attempts.h"
#include "monitor/supervise/supervisor.h"
#include "monitor/trace/absent.h"
#include "monitor/trace/calls.h"
#include "monitor/trace/refusals.h"
#include "monitor/trace/routine.h"

typedef struct {
    bool host_listens[1 << 16], command_binds[1 << 16];
} Ports;

typedef struct {
    Ports *ports;
    VEC(Endpoint) dialled;
    Strings names;           /* that were looked up */
    const char *why_no_list; /* what was done that no host list carries; or NULL */
} Connections;

enum { USES_MAX = 200000 };

/* Something that the grant allowed, and that a declaration would have to ask for. */
typedef struct {
    const char *path; /* real, on the host */
    unsigned ops;
    mode_t type;         /* 0 for a new file */
    bool is_look;        /* only its metadata was wanted */
    bool is_search;      /* see routine.h */
    bool was_in_vain;    /* there was nothing to delete */
    bool may_be_there;   /* it was created, but an empty file would have done */
    const char *routine; /* the pattern of routine.list that it matches, or NULL */
} Use;

typedef struct {
    Supervisor *supervisor; /* NULL if no calls are watched */
    const Sandbox *sandbox;
    Attempts *denied;
    Watch listener;
    bool has_listened;
    uint64_t *recent;   /* hashes of the accesses that need no second look */
    uint64_t salt;      /* of those hashes; a new one forgets them all */
    uint64_t last_id;   /* of a notification */
    size_t unread;      /* calls whose arguments could not be read */
    size_t interrupted; /* calls that a signal ended before they were received */

    dev_t scratch;
    Entries unasked; /* what every run may read */
    Routine routine;
    Credentials credentials;
    Filters lists;          /* that the monitor applies in the kernel's place */
    Filters mode_filter;    /* and after them; see monitor/trace/modes.h */
    Refusals refused;       /* paths, which reach `denied` at the end */
    Refusals routine_paths; /* refused, but usually done without */
    Attempts routine_calls; /* likewise */
    VEC(Use) uses;
    Strings links, sockets; /* of the host, that were followed or connected to */
    Strings crossed;        /* folders that hold both ends of a rename */
    Strings unsearched;     /* searches that were refused */
    Connections connections;
    Absent absent;
} Tracer;
