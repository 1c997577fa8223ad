#include "policy/explain.h"

#include <stdio.h>

#include "launcher/cli/commands.h"
#include "launcher/trace/question.h"

static int answer_question(const Options *options, const Grant *grant)
{
    Answer answer;
    if (!question_answer(grant, options->can, &answer))
        return command_failed(options);
    AUTO_JSON *json = json_document();
    json_set(json, "question", json_text(options->can));
    json_set(json, "allowed", cJSON_CreateBool(answer.allowed));
    json_set(json, "reason", json_text(answer.reason));
    json_set(json, "grant", explain_grant_json(grant));
    json_set(json, "dropped", explain_drops_json(grant));
    if (options->json)
        fputs(json_line(json), stdout);
    else
        printf("%s: %s\n", answer.allowed ? "yes" : "no", text_escape(answer.reason));
    return !answer.allowed;
}

int command_explain(const Options *options)
{
    const Grant *grant = grant_decide(&options->request);
    if (!grant)
        return command_failed(options);
    EACH (warning, grant->warnings)
        say("%s", *warning);
    if (options->can)
        return answer_question(options, grant);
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
