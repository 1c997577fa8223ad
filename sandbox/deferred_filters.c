#include "sandbox/deferred_filters.h"

#include "sandbox/seccomp.h"

bool filters_install_unless_deferred(Confinement *state)
{
    return state->spec->defers_filters || seccomp_install_lists(state);
}

bool filters_install_if_deferred(Confinement *state)
{
    return !state->spec->defers_filters || state->reports_refusals || seccomp_install_lists(state);
}
