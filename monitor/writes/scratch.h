/* Reads the scratch folders after a run. All in them is hostile: no link is followed, nothing is
 * opened before its type is known, and the work is bounded. */
#pragma once

#include "monitor/plan/sandbox.h"

/* Opens `name` below `folder` as a path, even if it is a link or its folders have been closed. */
int scratch_open(int folder, const char *name);
/* Opens for reading the file or folder behind such a descriptor, whatever its mode. */
int scratch_read(int fd);
/* The top-level names in the private `home` under which there is more than the plan put there.
 * False, with errno, if some may be missing. */
bool scratch_list_home(const Sandbox *sandbox, int home, Strings *names);
