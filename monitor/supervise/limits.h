/* `memory` and `pids`, over the whole tree: by a cgroup if there is one, and otherwise by what
 * sandbox/resources.c sets together with a watch from here. */
#pragma once

#include "monitor/supervise/cgroup.h"
#include "monitor/supervise/supervisor.h"

typedef enum { LIMITS_NONE, LIMITS_CGROUP, LIMITS_RLIMITS } LimitsMethod;

typedef struct {
    Supervisor *supervisor;
    const Policy *granted;
    LimitsMethod method;
    Cgroup cgroup;
    Watch timer;
    int proc, scratch; /* the sandbox's own, if it has them */
    bool reached_pids;
} Limits;

/* Before the sandbox starts, once it has, and once it has ended. */
void limits_open(Limits *limits, Supervisor *supervisor, const Policy *granted);
bool limits_begin(Limits *limits);
void limits_finish(Limits *limits, Outcome *outcome);
const char *limits_method_name(LimitsMethod method);
