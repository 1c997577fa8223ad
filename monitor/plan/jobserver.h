/* make's jobserver, so that a confined build shares the job slots of the make that started it. */
#pragma once

#include "ipc/spec.h"
#include "policy/grant/grant.h"

/* Before init is started.
 * Adds its descriptors to `kept` and MAKEFLAGS to `variables`, if the caller has a live one. */
void jobserver_share(const Grant *grant, Descriptors *kept, Strings *variables);
