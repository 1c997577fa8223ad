#include "monitor/run/result.h"

#include "base/warning.h"
#include "policy/grant/explain.h"

static cJSON *number_if(bool is_known, int64_t value)
{
    return is_known ? cJSON_CreateNumber((double)value) : cJSON_CreateNull();
}

static void add_outcome(cJSON *json, const Outcome *outcome)
{
    json_set(json, "status", json_text(status_name(outcome->status)));
    json_set(json, "exit_code", number_if(outcome->status != STATUS_RUNNING, outcome->exit_status));
    json_set(json, "signal", number_if(outcome->signal, outcome->signal));
    json_set(json, "duration_ms", number_if(true, outcome->duration_ms));
    json_set(json, "cpu_ms", number_if(true, outcome->cpu_ms));
    json_set(json, "peak_memory", number_if(true, outcome->peak_memory));
    json_set(json, "error", json_text(outcome->error));
}

static void add_confinement(cJSON *json, const Result *result)
{
    static const Attempts none;
    const Attempts *denied = result->denied ? result->denied : &none;
    const Grant *grant = result->grant;
    json_set(json, "isolation", json_text(result->isolation));
    json_set(json, "unenforced", json_strings(result->unenforced));
    json_set(json, "limits", json_text(result->limits ? result->limits : "none"));
    json_set(json, "grant", grant ? explain_grant_json(grant) : cJSON_CreateNull());
    json_set(json, "dropped", grant ? explain_drops_json(grant) : cJSON_CreateArray());
    json_set(json, "denied", attempts_json(denied));
    json_set(json, "denied_truncated", cJSON_CreateBool(denied->has_overflowed));
    json_set(json, "connections", traffic_json(result->traffic));
}

cJSON *result_json(const Result *result, const Redactor *redactor)
{
    cJSON *json = json_document();
    add_outcome(json, &result->outcome);
    json_set(json, "job", json_text(result->job));
    json_set(json, "approval", json_text(result->approval));
    json_set(json, "stdout_truncated", cJSON_CreateBool(result->is_stdout_cut));
    json_set(json, "stderr_truncated", cJSON_CreateBool(result->is_stderr_cut));
    json_set(json, "spool_truncated", cJSON_CreateBool(result->is_spool_cut));
    add_confinement(json, result);
    json_set(json, "changes",
             changes_json(result->changes, result->grant ? result->grant->places.workspace : NULL));
    json_set(json, "appeared", json_strings(result->appeared));
    json_set(json, "discarded", json_strings(result->discarded));
    json_set(json, "warnings", json_strings(warnings_given()));
    json_set(json, "command", json_strings(result->command));
    json_set(json, "started_ms", number_if(true, result->started_ms));
    if (result->declaration)
        json_set(json, "declaration", cJSON_Duplicate(result->declaration, true));
    redact_json(redactor, json);
    return json;
}

void result_add_output(cJSON *json, const Buffer *out, const Buffer *err)
{
    json_set(json, "stdout", json_bytes(out->data, out->length));
    json_set(json, "stderr", json_bytes(err->data, err->length));
}
