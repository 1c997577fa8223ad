#include "monitor/run/result.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/secrets/secrets.h"
#include "monitor/trace/advice.h"
#include "policy/grant/explain.h"
#include "policy/keys/kinds.h"

enum { STDERR_PATIENCE_MS = 300 };

static cJSON *number_if(bool is_known, int64_t value)
{
    return is_known ? cJSON_CreateNumber((double)value) : cJSON_CreateNull();
}

static void add_outcome(cJSON *json, const Launch *launch)
{
    const Outcome *outcome = &launch->outcome;
    json_set(json, "status", json_text(status_name(outcome->status)));
    json_set(json, "exit_code", number_if(outcome->status != STATUS_RUNNING, outcome->exit_status));
    json_set(json, "signal", number_if(outcome->signal, outcome->signal));
    json_set(json, "duration_ms", number_if(true, outcome->duration_ms));
    json_set(json, "cpu_ms", number_if(true, outcome->cpu_ms));
    json_set(json, "peak_memory", number_if(true, outcome->peak_memory));
    json_set(json, "error", json_text(outcome->error));
}

static void add_confinement(cJSON *json, const Launch *launch)
{
    const Grant *grant = launch->grant;
    json_set(json, "isolation",
             json_text(launch->has_started ? backend_name(launch->sandbox.backend) : NULL));
    json_set(json, "unenforced", json_strings(launch->sandbox.unenforced));
    json_set(json, "limits", json_text(limits_method_name(launch->limits.method)));
    json_set(json, "grant", grant ? explain_grant_json(grant) : cJSON_CreateNull());
    json_set(json, "dropped", grant ? explain_drops_json(grant) : cJSON_CreateArray());
}

cJSON *result_json(const Launch *launch)
{
    cJSON *json = json_document();
    bool spool_is_cut = false;
    EACH (spool, launch->streams.spools)
        spool_is_cut = spool_is_cut || spool->problem;
    add_outcome(json, launch);
    json_set(json, "job", json_text(launch->job.id));
    json_set(json, "approval", json_text(launch->approval));
    json_set(json, "stdout_truncated",
             cJSON_CreateBool(clip_has_cut(&launch->streams.each[0].clip)));
    json_set(json, "stderr_truncated",
             cJSON_CreateBool(clip_has_cut(&launch->streams.each[1].clip)));
    json_set(json, "spool_truncated", cJSON_CreateBool(spool_is_cut));
    add_confinement(json, launch);
    json_set(json, "denied", attempts_json(&launch->denied));
    json_set(json, "denied_truncated", cJSON_CreateBool(launch->denied.has_overflowed));
    json_set(json, "changes",
             changes_json(launch->writes.journal.changes, launch->writes.journal.workspace));
    json_set(json, "appeared", json_strings(launch->writes.appeared));
    json_set(json, "discarded", json_strings(launch->strays.discarded));
    json_set(json, "warnings", json_strings(warnings_given()));
    json_set(json, "command", json_strings(launch->options->request.command));
    json_set(json, "started_ms", number_if(true, launch->started_ms));
    if (launch->learnt)
        json_set(json, "declaration", cJSON_Duplicate(launch->learnt, true));
    redact_json(&launch->redactor, json);
    return json;
}

void result_say_without_waiting(const char *line)
{
    static bool has_stalled;
    has_stalled = has_stalled ||
                  poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, STDERR_PATIENCE_MS) == 0;
    if (!has_stalled)
        write_all(STDERR_FILENO, line, strlen(line));
}

static void say_outcome(Launch *launch)
{
    Outcome *outcome = &launch->outcome;
    const Policy *granted = launch->grant ? &launch->grant->granted : NULL;
    if (!streams_report(&launch->streams)) {
        if (outcome->exit_status == 0)
            outcome_from_error(outcome);
        else
            say_error();
    }
    if (outcome->error)
        say("%s", outcome->error);
    else if (granted && outcome->status == STATUS_TIMEOUT)
        say("timed out after %s", duration_show(granted->timeout_ms));
    else if (granted && outcome->status == STATUS_MEMORY)
        say("killed for using more than its memory limit of %s", size_show(granted->memory));
    else if (granted && outcome->status == STATUS_PIDS)
        say("the run reached its limit of %" PRId64 " processes and threads (pids)", granted->pids);
    else if (outcome->status == STATUS_KILLED)
        say("stopped by `cordon kill`");
    else if (granted && launch->limits.method == LIMITS_RLIMITS &&
             outcome->peak_memory > granted->memory)
        say("a process had more resident than the memory limit of %s; without a cgroup, brief "
            "peaks and mapped files can pass it",
            size_show(granted->memory));
}

static void say_refusals(const Launch *launch)
{
    const Outcome *outcome = &launch->outcome;
    bool has_failed = outcome->status == STATUS_EXITED && outcome->exit_status;
    if (launch->sandbox.is_traced && launch->has_started) {
        if (!launch->options->quiet)
            advice_say(&launch->tracer);
    } else if (outcome->exit_status && launch->denied.kept.count) {
        network_say_refusals(&launch->denied);
    } else if (has_failed && launch->grant->confined && !launch->options->quiet &&
               !launch->options->json && isatty(STDERR_FILENO)) {
        say("if the sandbox is why that failed, run it again with --trace to see what was refused");
    }
}

/* Once the clock runs, a reader gets only as long as the command had. */
static bool write_in_time(Launch *launch, int fd, const char *line)
{
    if (!launch->has_started)
        return write_all(fd, line, strlen(line));
    Sink sink;
    sink_open(&sink, fd, NULL, NULL);
    sink_write(&sink, line, strlen(line));
    supervisor_flush(&launch->supervisor, &sink);
    errno = sink.error;
    return !sink.error;
}

static bool write_report(Launch *launch, const cJSON *json)
{
    if (launch->report.path)
        return output_file_fill(&launch->report, json_line(json));
    return write_in_time(launch, launch->report.fd, json_line(json)) ||
           fail_errno("cannot write the report");
}

static bool print_result(Launch *launch, cJSON *json)
{
    const Stream *each = launch->streams.each;
    json_set(json, "stdout", json_bytes(each[0].captured.data, each[0].captured.length));
    json_set(json, "stderr", json_bytes(each[1].captured.data, each[1].captured.length));
    return write_in_time(launch, STDOUT_FILENO, json_line(json)) ||
           fail_errno("cannot print the result");
}

int result_conclude(Launch *launch)
{
    bool is_detached = launch->streams.use == OUTPUT_DISCARD && launch->is_supervisor;
    if (!launch->grant)
        secrets_load_without_grant(&launch->options->request, &launch->redactor);
    say_outcome(launch);
    say_refusals(launch);
    if (launch->outcome.exit_status)
        writes_explain_failure(launch);
    AUTO_JSON *json = launch->report.fd >= 0 || launch->options->json ? result_json(launch) : NULL;
    int status = launch->outcome.exit_status, own_failure = 0;
    if (launch->report.fd >= 0 && !write_report(launch, json))
        own_failure = say_error();
    if (launch->job.id && !launch_save_job(launch))
        own_failure = say_error();
    if (launch->options->json && !is_detached && !print_result(launch, json))
        own_failure = say_error();
    if (own_failure)
        writes_explain_failure(launch);
    return own_failure && status != EXIT_TIMEOUT ? own_failure : status;
}
