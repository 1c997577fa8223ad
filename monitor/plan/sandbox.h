/* A sandbox as data: all that is worked out before a process is started. */
#pragma once

#include "monitor/plan/plan.h"
#include "policy/grant/grant.h"

typedef enum { BACKEND_NONE, BACKEND_NAMESPACES, BACKEND_LANDLOCK } Backend;

typedef VEC(int) Descriptors;

#define RESOLVER_ADDRESS "127.0.0.53"

typedef struct {
    const char *path; /* to execute, as the command would spell it */
    const char
        *real; /* the host's file that was asked for: the script, if `path` is its interpreter */
    Strings words;
} Program;

typedef struct Sandbox {
    const Grant *grant;
    Backend backend;
    int landlock_abi; /* 0 if Landlock is not used */
    uid_t outer_uid, uid;
    gid_t outer_gid, gid;
    const char *user;

    Masks masks;
    bool is_staged;
    Strings layers;    /* see monitor/staging/stage.h */
    const char *store; /* on the host; NULL for the scratch memory */
    Plan plan;
    const char *home, *tmp, *cwd; /* as the command sees them */

    const char *console; /* a terminal made for the command, or NULL */
    int cgroup;          /* a cgroup.procs to join, or -1 */

    bool has_relay, is_traced;
    bool is_learning; /* so the run is pointless unless it can be traced */
    Program program;
    Strings environment;
    Descriptors kept; /* besides 0 to 2 */

    Strings unenforced; /* names of what this host cannot hold */
    Strings weaknesses; /* a sentence for each of those that bears on this grant */

    int channel;               /* init's line to the supervisor */
    int socket_factory;        /* its line for handing out sockets, or -1 */
    int ruleset;               /* Landlock's, while it is being filled */
    _Atomic bool host_refused; /* confining failed because the host allows no namespaces */
    bool signals_stay_inside;  /* so that init may send one to all it can reach */
} Sandbox;

/* Fills in the identity, the plan and what is unenforced. Fails if the grant cannot be held. */
bool sandbox_prepare(Sandbox *sandbox, Backend backend);
const char *backend_name(Backend backend);

/* Whether Landlock judges file access. It forbids mounting, so `nested` goes without. */
bool sandbox_has_file_rules(const Sandbox *sandbox);

/* The order of confinement, in setup.c. The first is called by init,
 * the second by its child, just before exec. */
bool confine_sandbox(Sandbox *sandbox);
bool confine_command(Sandbox *sandbox);
