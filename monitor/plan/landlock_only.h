/* The back end without namespaces: Landlock rules on the host's own paths, and a scratch folder. */
#pragma once

#include "monitor/plan/sandbox.h"

extern const Backend backend_landlock_only;
