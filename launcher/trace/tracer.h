/* --trace and learn. The kernel reports each call that names a path or an address (calls.c), and
 * holds it until it has been noted. Nothing is decided here: every call then meets the walls.
 *
 * A path is traced back to the host (locate.c) and compared with the grant (files.c), an address
 * likewise (dials.c). Refusals end in advice (advice.c), and uses in a declaration (learn.c). */
#pragma once

#include "launcher/supervise/attempts.h"
#include "launcher/supervise/supervisor.h"
#include "launcher/trace/calls.h"
#include "launcher/trace/dials.h"

enum { USES_MAX = 200000 };

/* Something that the grant allowed, and that a declaration would have to ask for. */
typedef struct {
    const char *path; /* real, on the host */
    unsigned ops;
    mode_t type;  /* 0 for a new file */
    bool is_look; /* only its metadata was wanted */
} Use;

typedef struct Tracer {
    Supervisor *supervisor; /* NULL if the run is not traced */
    const Sandbox *sandbox;
    Attempts *denied;
    Watch listener;
    bool has_listened;
    uint64_t *recent; /* hashes of the accesses that need no second look */
    size_t unread;    /* calls whose arguments could not be read */

    Entries unasked; /* what every run may read */
    Strings routine; /* profiles/routine.list */
    VEC(Use) uses;
    Strings links, sockets; /* of the host, that were followed or connected to */
    Dials dials;
} Tracer;

/* Before the sandbox starts, and once it has ended. */
void tracer_open(Tracer *tracer, Supervisor *supervisor, Attempts *denied);
void tracer_finish(Tracer *tracer);
