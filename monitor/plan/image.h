/* `rootfs`: an unpacked image in place of the host's system folders. It is mounted entry by entry,
 * read-only, so that no mount point ever has to be made in it. */
#pragma once

#include "monitor/plan/sandbox.h"

bool plan_image(Sandbox *sandbox);
