#include "monitor/run/result.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/secrets/secrets.h"
#include "monitor/trace/advice.h"
#include "policy/grant/explain.h"
#include "policy/keys/amounts.h"

enum { STDERR_PATIENCE_MS = 300 };

static cJSON *number_if(bool is_known, int64_t value)
{
    return is_known ? cJSON_CreateNumber((double)value) : cJSON_CreateNull();
}

static void add_outcome(cJSON *json, const Run *run)
{
    const Outcome *outcome = &run->outcome;
    json_set(json, "status", json_text(status_name(outcome->status)));
    json_set(json, "exit_code", number_if(outcome->status != STATUS_RUNNING, outcome->exit_status));
    json_set(json, "signal", number_if(outcome->signal, outcome->signal));
    json_set(json, "duration_ms", number_if(true, outcome->duration_ms));
    json_set(json, "cpu_ms", number_if(true, outcome->cpu_ms));
    json_set(json, "peak_memory", number_if(true, outcome->peak_memory));
    json_set(json, "error", json_text(outcome->error));
}

static void add_confinement(cJSON *json, const Run *run)
{
    const Grant *grant = run->grant;
    json_set(json, "isolation",
             json_text(run->has_started ? backend_name(run->sandbox.backend) : NULL));
    json_set(json, "unenforced", json_strings(run->sandbox.unenforced));
    json_set(json, "limits", json_text(limits_method_name(run->limits.method)));
    json_set(json, "grant", grant ? explain_grant_json(grant) : cJSON_CreateNull());
    json_set(json, "dropped", grant ? explain_drops_json(grant) : cJSON_CreateArray());
}

cJSON *result_json(const Run *run)
{
    cJSON *json = json_document();
    bool spool_is_cut = false;
    EACH (spool, run->streams.spools)
        spool_is_cut = spool_is_cut || spool->problem;
    add_outcome(json, run);
    json_set(json, "job", json_text(run->job.id));
    json_set(json, "approval", json_text(run->approval));
    json_set(json, "stdout_truncated", cJSON_CreateBool(clip_has_cut(&run->streams.each[0].clip)));
    json_set(json, "stderr_truncated", cJSON_CreateBool(clip_has_cut(&run->streams.each[1].clip)));
    json_set(json, "spool_truncated", cJSON_CreateBool(spool_is_cut));
    add_confinement(json, run);
    json_set(json, "denied", attempts_json(&run->denied));
    json_set(json, "denied_truncated", cJSON_CreateBool(run->denied.has_overflowed));
    json_set(json, "changes",
             changes_json(run->writes.journal.changes, run->writes.journal.workspace));
    json_set(json, "appeared", json_strings(run->writes.appeared));
    json_set(json, "discarded", json_strings(run->lost_writes.discarded));
    json_set(json, "warnings", json_strings(warnings_given()));
    json_set(json, "command", json_strings(run->options->request.command));
    json_set(json, "started_ms", number_if(true, run->started_ms));
    if (run->learnt)
        json_set(json, "declaration", cJSON_Duplicate(run->learnt, true));
    redact_json(&run->redactor, json);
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

static void say_outcome(Run *run)
{
    Outcome *outcome = &run->outcome;
    const Policy *granted = run->grant ? &run->grant->granted : NULL;
    if (!streams_report(&run->streams)) {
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
    else if (granted && run->limits.method == LIMITS_RLIMITS &&
             outcome->peak_memory > granted->memory)
        say("a process had more resident than the memory limit of %s; without a cgroup, brief "
            "peaks and mapped files can pass it",
            size_show(granted->memory));
}

static void say_refusals(const Run *run)
{
    const Outcome *outcome = &run->outcome;
    bool has_failed = outcome->status == STATUS_EXITED && outcome->exit_status;
    if (run->sandbox.is_traced && run->has_started) {
        if (!run->options->quiet)
            advice_say(&run->tracer);
    } else if (outcome->exit_status && run->denied.kept.count) {
        network_say_refusals(&run->denied);
    } else if (has_failed && run->grant->confined && !run->options->quiet && !run->options->json &&
               isatty(STDERR_FILENO)) {
        say("if the sandbox is why that failed, run it again with --trace to see what was refused");
    }
}

/* Once the clock runs, a reader gets only as long as the command had. */
static bool write_in_time(Run *run, int fd, const char *line)
{
    if (!run->has_started)
        return write_all(fd, line, strlen(line));
    Sink sink;
    sink_open(&sink, fd, NULL, NULL);
    sink_write(&sink, line, strlen(line));
    supervisor_flush(&run->supervisor, &sink);
    errno = sink.error;
    return !sink.error;
}

static bool write_report(Run *run, const cJSON *json)
{
    if (run->report.path)
        return output_file_fill(&run->report, json_line(json));
    return write_in_time(run, run->report.fd, json_line(json)) ||
           fail_errno("cannot write the report");
}

static bool print_result(Run *run, cJSON *json)
{
    const Stream *each = run->streams.each;
    json_set(json, "stdout", json_bytes(each[0].captured.data, each[0].captured.length));
    json_set(json, "stderr", json_bytes(each[1].captured.data, each[1].captured.length));
    return write_in_time(run, STDOUT_FILENO, json_line(json)) ||
           fail_errno("cannot print the result");
}

int result_conclude(Run *run)
{
    bool is_detached = run->streams.use == OUTPUT_DISCARD && run->is_supervisor;
    if (!run->grant)
        secrets_load_without_grant(&run->options->request, &run->redactor);
    say_outcome(run);
    say_refusals(run);
    if (run->outcome.exit_status)
        writes_explain_failure(run);
    AUTO_JSON *json = run->report.fd >= 0 || run->options->json ? result_json(run) : NULL;
    int status = run->outcome.exit_status, own_failure = 0;
    if (run->report.fd >= 0 && !write_report(run, json))
        own_failure = say_error();
    if (run->job.id && !run_save_job(run))
        own_failure = say_error();
    if (run->options->json && !is_detached && !print_result(run, json))
        own_failure = say_error();
    if (own_failure)
        writes_explain_failure(run);
    return own_failure && status != EXIT_TIMEOUT ? own_failure : status;
}
