/* What init and its child carry from one step of the set-up to the next. */
#pragma once

#include "base/error.h"
#include "base/path.h"
#include "ipc/notice.h"
#include "ipc/spec.h"

typedef struct {
    const SandboxSpec *spec;
    const CommandSpec *command; /* NULL until the monitor has sent it */
    int channel;
    int cgroup;                /* a cgroup.procs to join, or -1 */
    int ruleset;               /* Landlock's, while it is being filled */
    int commands_ruleset;      /* below a broker, the narrower one of the command itself */
    int to_init;               /* where the command may hand init a listener; 0 for nowhere */
    pid_t init, broker;        /* the second is 0 if there is none */
    int network, to_broker;    /* the broker's lines to the monitor and the command, or -1 */
    bool reaches_only_sandbox; /* a signal to every process goes no further */
    bool reports_refusals;     /* the tracing filter stands in for the lists */
    HostSymptom symptom;       /* if a step failed because the host allows no namespaces */
} Confinement;
