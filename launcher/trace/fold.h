/* From the paths that a run used to the few rules that a person would write. */
#pragma once

#include "launcher/trace/tracer.h"

/* Each rule has its real path, its spelling and its operations, all within the grant. */
Entries fold_uses(const Tracer *tracer);
