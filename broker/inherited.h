/* The files that the command was handed open. It may open them again for the same access, as
 * /dev/stdout does, wherever they lie. */
#pragma once

#include <sys/stat.h>

#include "ipc/spec.h"

/* Before the broker closes its own copies. */
void inherited_note(const SandboxSpec *spec);
bool inherited_allows(const struct stat *file, unsigned ops);
