#include "monitor/run/announce.h"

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
    return !options->strict || !grant->drops.count ||
           fail("--strict: something was dropped, so nothing runs");
}
