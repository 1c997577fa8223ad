/* The parts of plan_build. */
#pragma once

#include <linux/mount.h>

#include "monitor/plan/sandbox.h"

enum { ATTRIBUTES_INERT = MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC | MOUNT_ATTR_RDONLY };

#define PLAN(sandbox, ...) PUSH((sandbox)->plan.steps, (MountStep){__VA_ARGS__})

/* system.c: /proc, /dev, the scratch folders, and the made-up files of /etc. */
extern const char *const plan_devices[]; /* NULL-terminated */
bool plan_proc(Sandbox *sandbox);
void plan_dev(Sandbox *sandbox);
void plan_scratch(Sandbox *sandbox);
void plan_etc(Sandbox *sandbox);

/* paths.c: the host's paths. */
Entries plan_host_rules(Sandbox *sandbox);
/* The operations on the host's /tmp or /dev/shm if that very folder was asked for, or else 0. */
unsigned plan_ops_by_name(const Sandbox *sandbox, const char *folder);
/* Shows `rules` with the folder `from` at `to`, less what is covered. */
void plan_paths(Sandbox *sandbox, Entries rules, const char *from, const char *to);

/* image.c */
bool plan_image(Sandbox *sandbox);

/* home.c: links in the scratch home to the granted paths under the real one. */
void plan_home_links(Sandbox *sandbox);
