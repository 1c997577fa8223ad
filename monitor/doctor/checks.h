/* What this host can enforce. Each check really tries what it reports on. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *name;
    bool ok;
    const char *detail, *fix;
} Check;
typedef VEC(Check) Checks;

/* The first is that of namespaces. */
Checks doctor_check(bool *can_confine);
