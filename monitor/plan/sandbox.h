/* A sandbox as the monitor knows it. A back end fills it in from what the run needs; everything
 * else only reads it. */
#pragma once

#include <linux/mount.h>

#include "ipc/spec.h"
#include "monitor/plan/masks.h"
#include "monitor/plan/program.h"

#define RESOLVER_ADDRESS "127.0.0.53"

/* The command has no capabilities, so it cannot bind a lower port. */
enum { FIRST_UNPRIVILEGED_PORT = 1024 };

/* A link to a granted path from a scratch folder, where the command is free to replace it. */
typedef struct {
    const char *name;   /* below the scratch folder: home/.gitconfig */
    const char *shown;  /* for messages: ~/.gitconfig */
    const char *target; /* what the link holds */
    const char *real;   /* the host's path that it stands for */
} ScratchLink;
typedef VEC(ScratchLink) ScratchLinks;

/* See monitor/jobs/kept_home.h. */
typedef struct {
    const char *path; /* of the folder that holds `home`; NULL if the home is not kept */
    int fd;
    ScratchLinks links; /* those that are in place */
} KeptHome;

/* What makes the command trust the run's certificate authority. */
typedef struct {
    Strings java_stores; /* the host's files that it covers */
} Trust;

/* What is settled before a back end is chosen. */
typedef struct {
    const Grant *grant;
    Program program;
    Strings assignments; /* the operator's NAME=VALUE words */
    Strings variables;   /* cordon's own, likewise */
    Descriptors kept;
    Masks masks;
    KeptHome kept_home;
    const Trust *trust; /* NULL unless the run has a gateway */

    bool is_staged;
    Strings layers;    /* see monitor/staging/stage.h */
    const char *store; /* on the host; NULL for the scratch memory */

    const char *shared_scratch; /* a session's folder of tmp, shm and home; or NULL */
    const int *shared_network;  /* its network namespace, if the command may be in it */
    bool is_bridged;            /* or else the holder mirrors servers into the command's own */

    const char *console; /* a terminal made for the command, or NULL */
    bool shares_terminal, ignores_hangup;
    bool is_traced, is_learning;
    Strings missing_arguments; /* see monitor/trace/absent.h */
    bool fails_on_denied;      /* so refused connections must be seen, even with no network */
} SandboxNeeds;

typedef struct Sandbox Sandbox;

/* One way to confine. */
typedef struct {
    const char *name; /* the result's `isolation` */
    SetupKind setup;
    int namespaces; /* that init is born in, as CLONE_NEW flags */
    /* Fills in the rest, or fails where the grant cannot be held. It changes nothing. */
    bool (*plan)(Sandbox *sandbox);
    /* Says what is weaker than it could be. `cause` is why the stronger one was passed over. */
    void (*announce)(const Sandbox *sandbox, const char *cause, bool is_quiet);
    /* After the run, for what a killed init has left. Reports through errno. */
    bool (*clean_up)(const Sandbox *sandbox);
} Backend;

struct Sandbox {
    const Grant *grant;
    SandboxNeeds needs;
    const Backend *backend;
    SandboxSpec spec;

    bool has_own_root; /* so only what was mounted exists, and /proc and the scratch memory are its
                          own */
    bool has_own_pids; /* so init is PID 1, and counts among the sandbox's processes */
    bool has_pins;     /* mounts keep names in a writable folder from being moved */
    const char *git_config;        /* the file of cordon's own, or NULL */
    const char *user, *home, *tmp; /* as the command sees them */
    Strings variables;             /* that the back end adds, as NAME=VALUE */
    Strings denied_syscalls;       /* likewise */
    Strings made_up;               /* the files for which a broker opens the run's own */
    ScratchLinks scratch_links;

    Strings unenforced; /* names of what this host cannot hold */
    Strings weaknesses; /* a sentence for each of those that bears on this grant */
};

enum { ATTRIBUTES_INERT = MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC | MOUNT_ATTR_RDONLY };
#define PLAN(sandbox, ...) PUSH((sandbox)->spec.steps, (MountStep){__VA_ARGS__})

/* NULL if the back end cannot hold the grant. */
const Sandbox *sandbox_plan(const SandboxNeeds *needs, const Backend *backend);
/* The caller's name, for a back end. */
const char *sandbox_caller_name(const Sandbox *sandbox);
/* For a back end too: takes a value of the `syscalls` key. */

void sandbox_choose_allow_list(Sandbox *sandbox, int64_t syscalls);
bool sandbox_check_published_ports(const Policy *granted);
