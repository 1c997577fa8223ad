/* What a run tells its caller at the end. docs/result.schema.json describes the JSON. */
#pragma once

#include "monitor/net/traffic.h"
#include "monitor/secrets/redact.h"
#include "monitor/supervise/attempts.h"
#include "monitor/supervise/outcome.h"
#include "monitor/writes/change.h"
#include "policy/grant/grant.h"

/* What is not known is left at zero. */
typedef struct {
    Strings command;
    int64_t started_ms;
    Outcome outcome;
    const char *job, *approval;
    const Grant *grant;
    const char *isolation, *limits;
    Strings unenforced;
    bool is_stdout_cut, is_stderr_cut, is_spool_cut;
    const Attempts *denied;
    const Traffic *traffic;
    Changes changes;
    Strings appeared, discarded;
    const cJSON *declaration;
} Result;

cJSON *result_json(const Result *result, const Redactor *redactor);
/* Adds the command's output, which is redacted already. */
void result_add_output(cJSON *json, const Buffer *out, const Buffer *err);
