#include "policy/grant/explain.h"

#include <stdio.h>

#include "base/warning.h"
#include "cli/commands.h"
#include "monitor/run/conclude.h"
#include "monitor/run/rehearse.h"
#include "monitor/trace/question.h"

static void print_with_grant(cJSON *json, const Run *run)
{
    json_set(json, "grant", explain_grant_json(run->grant));
    json_set(json, "dropped", explain_drops_json(run->grant));
    json_set(json, "isolation", json_text(run->sandbox ? run->sandbox->backend->name : NULL));
    json_set(json, "refusal", json_text(run->outcome.error));
    json_set(json, "warnings", json_strings(warnings_given()));
    redact_json(&run->redactor, json);
    fputs(json_line(json), stdout);
}

static int answer_question(const Options *options, const Run *run)
{
    Answer answer;
    if (!question_answer(run->grant, run->sandbox, options->can, &answer))
        return conclude_with_error(options);
    if (run->outcome.error)
        answer.reason = text_format("%s: %s", answer.reason, run->outcome.error);
    AUTO_JSON *json = json_document();
    json_set(json, "question", json_text(options->can));
    json_set(json, "allowed", cJSON_CreateBool(answer.allowed));
    json_set(json, "reason", json_text(answer.reason));
    if (options->json)
        print_with_grant(json, run);
    else
        printf("%s: %s\n", answer.allowed ? "yes" : "no",
               text_escape(redact_text(&run->redactor, answer.reason)));
    return !answer.allowed;
}

int command_explain(const Options *options)
{
    const Run *run = run_rehearse(options);
    if (!run->grant)
        return conclude_with_error(options);
    if (options->can)
        return answer_question(options, run);
    AUTO_JSON *json = json_document();
    if (options->json)
        print_with_grant(json, run);
    else
        fputs(redact_text(&run->redactor, explain_table(run->grant)), stdout);
    fflush(stdout);
    if (run->outcome.error)
        say("nothing would run: %s", run->outcome.error);
    return options->strict ? run->outcome.exit_status : 0;
}
