/* The sandbox's side of `memory` and `pids`. */
#pragma once

#include "sandbox/confinement.h"

/* Joins the run's cgroup, if it has one. */
bool resources_join_cgroup(Confinement *state);
/* Without a cgroup, has the kernel refuse processes beyond `pids`, where it can. */
bool resources_bound_processes(Confinement *state);
/* Enters new cgroup, IPC, UTS and, unless the host's is granted, network namespaces. */
bool resources_unshare(Confinement *state);
