/* The kernel refuses an overlay on a folder that holds a mount. One that does not answer is of no
 * use to the command, so what lies beside it is staged piece by piece. */
#pragma once

#include "policy/grant/grant.h"

/* The grant with the folders above each such mount read-only, and their other entries writable as
 * before. It warns of each. */
const Grant *dead_mounts_go_around(const Grant *grant);
