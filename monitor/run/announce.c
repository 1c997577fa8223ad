#include "monitor/run/announce.h"

#include "base/warning.h"
#include "policy/grant/explain.h"
#include "policy/grant/gate.h"

bool announce_grant(const Options *options, const Grant *grant, bool with_drops)
{
    EACH (warning, grant->warnings)
        say("%s", *warning);
    EACH (ceiling, grant->ceilings.each) {
        Strings warnings = options->quiet ? (Strings){0} : gate_ceiling_warnings(ceiling);
        EACH (warning, warnings)
            say("%s: %s", ceiling->origin, *warning);
    }
    EACH (dropped, grant->drops)
        if (with_drops && (!options->quiet || options->strict))
            say("%s", explain_drop(dropped));
    /* One that was set up long ago, for other commands, is easily forgotten. */
    if (with_drops && grant->drops.count && options->request.profile &&
        !options->request.ceilings.count && !options->session && grant->ceilings.was_chosen)
        warning("--profile %s is clamped by your ceiling, %s; --ceiling names another",
                options->request.profile,
                places_shorten(&grant->places, grant->ceilings.each.at[1].origin));
    return !options->strict || !grant->drops.count ||
           fail("--strict: something was dropped, so nothing runs");
}
