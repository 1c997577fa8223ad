/* Without mounts, the broker gives the command its own /tmp and /dev/shm (broker/private.h). */
#pragma once

#include "monitor/plan/sandbox.h"

void moved_begin(const Sandbox *sandbox);
/* Where the broker takes an absolute path of the command's. */
const char *moved_path(const char *path);
