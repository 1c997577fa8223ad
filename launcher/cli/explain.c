#include "policy/explain.h"

#include <stdio.h>

#include "launcher/cli/commands.h"

int command_explain(const Options *options)
{
    const Grant *grant = grant_decide(&options->request);
    if (!grant)
        return command_failed(options);
    EACH (warning, grant->warnings)
        say("%s", *warning);
    if (options->json) {
        AUTO_JSON *json = json_document();
        json_set(json, "grant", explain_grant_json(grant));
        json_set(json, "dropped", explain_drops_json(grant));
        fputs(json_line(json), stdout);
    } else {
        fputs(explain_table(grant), stdout);
    }
    if (!options->strict || !grant->drops.count)
        return 0;
    fail("--strict: something was dropped");
    return say_error();
}
