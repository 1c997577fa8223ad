/* From the grant's rules and the masks to mounts of the host's paths. */
#pragma once

#include "monitor/plan/sandbox.h"

Entries plan_host_rules(Sandbox *sandbox);
/* The operations on the host's /tmp or /dev/shm if that very folder was asked for, or else 0. */
unsigned plan_ops_by_name(const Sandbox *sandbox, const char *folder);
/* Shows `rules` with the folder `from` at `to`, less what is masked. */
void plan_paths(Sandbox *sandbox, Entries rules, const char *from, const char *to);
/* Whether a mount's flags alone can hold a path to these operations. */
bool ops_fit_mounts(const Entry *rule);
/* Whether the sandbox's own /tmp or /dev stands in front of a path that the view holds. */
bool plan_hides(const Grant *grant, const char *path);
