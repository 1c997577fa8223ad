/* Which ways to confine a grant allows. */
#pragma once

#include "monitor/plan/sandbox.h"

typedef struct {
    const Backend *first;
    const Backend *fallback; /* for a host that refuses the first; or NULL */
} Backends;

Backends backends_for(const Grant *grant);
