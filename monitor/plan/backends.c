#include "monitor/plan/backends.h"

#include "monitor/plan/landlock_only.h"
#include "monitor/plan/namespaces.h"

static const Backend backend_none = {"none", SETUP_NONE};

Backends backends_for(const Grant *grant)
{
    static const Backends by_isolation[] = {
        [ISOLATION_NAMESPACES] = {&backend_namespaces},
        [ISOLATION_LANDLOCK] = {&backend_landlock_only},
        [ISOLATION_AUTO] = {&backend_namespaces, &backend_landlock_only},
    };
    return grant->confined ? by_isolation[grant->allowed.isolation] : (Backends){&backend_none};
}
