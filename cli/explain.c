#include "policy/grant/explain.h"

#include <stdio.h>

#include "cli/commands.h"
#include "monitor/secrets/secrets.h"
#include "monitor/trace/question.h"
#include "policy/grant/decide.h"

static void print_with_grant(cJSON *json, const Grant *grant, const Redactor *redactor)
{
    json_set(json, "grant", explain_grant_json(grant));
    json_set(json, "dropped", explain_drops_json(grant));
    redact_json(redactor, json);
    fputs(json_line(json), stdout);
}

static int answer_question(const Options *options, const Grant *grant, const Redactor *redactor)
{
    Answer answer;
    if (!question_answer(grant, options->can, &answer))
        return command_failed(options);
    AUTO_JSON *json = json_document();
    json_set(json, "question", json_text(options->can));
    json_set(json, "allowed", cJSON_CreateBool(answer.allowed));
    json_set(json, "reason", json_text(answer.reason));
    if (options->json)
        print_with_grant(json, grant, redactor);
    else
        printf("%s: %s\n", answer.allowed ? "yes" : "no",
               text_escape(redact_text(redactor, answer.reason)));
    return !answer.allowed;
}

int command_explain(const Options *options)
{
    const Grant *grant = grant_decide(&options->request);
    Redactor redactor = {0};
    if (!grant || !secrets_load(grant, false, &redactor))
        return command_failed(options);
    EACH (warning, grant->warnings)
        say("%s", *warning);
    if (options->can)
        return answer_question(options, grant, &redactor);
    if (options->json) {
        AUTO_JSON *json = json_document();
        print_with_grant(json, grant, &redactor);
    } else {
        fputs(redact_text(&redactor, explain_table(grant)), stdout);
    }
    if (!options->strict || !grant->drops.count)
        return 0;
    fail("--strict: something was dropped");
    return say_error();
}
