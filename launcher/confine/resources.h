/* The sandbox's side of `memory` and `pids`. */
#pragma once

#include "launcher/confine/sandbox.h"

/* Joins the run's cgroup, if it has one, and makes that the root of a new cgroup namespace. */
bool resources_join_cgroup(Sandbox *sandbox);
/* Without a cgroup, has the kernel refuse processes beyond `pids`, where it can. */
bool resources_bound_processes(Sandbox *sandbox);
