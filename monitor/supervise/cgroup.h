/* A cgroup v2 for one run, where the caller has one delegated. */
#pragma once

#include "policy/keys/policy.h"

typedef struct {
    int parent, own, entrance; /* two folders, and the cgroup.procs that the sandbox joins by */
    const char *name;
} Cgroup;

/* False, with nothing left behind, if no cgroup here can hold the policy's limits. */
bool cgroup_create(Cgroup *cgroup, const Policy *limits);
/* The number after `field` in one of its files, or the file's only number if `field` is "". */
int64_t cgroup_read(const Cgroup *cgroup, const char *file, const char *field);
/* Makes room in `pids` for a process that is cordon's own. */
bool cgroup_allow_one_more(const Cgroup *cgroup);
void cgroup_remove(Cgroup *cgroup);
