/* The system's settings, as the command would find them with namespaces: some are made up, and
 * those in /etc that are not granted look missing. Many programs stop at a file that is there but
 * cannot be read. Landlock closes the host's files, so none of this has to hold against a race. */
#pragma once

#include "broker/lookup.h"
#include "policy/grant/brokered.h"

void system_files_begin(const BrokeredFiles *files);
/* These two go by the text alone. */
bool system_file_may_be_made_up(const char *path);
bool system_file_may_look_missing(const char *path);
/* The run's own file that stands for `path`, or NULL. `start` is as for a lookup. */
const char *system_file_made_up(const Call *call, int start, const char *path);
/* Of what was found by a path that may. */
bool system_file_looks_missing(const Found *found);
