#include "monitor/run/conclude.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/warning.h"
#include "monitor/net/denials.h"
#include "monitor/run/job.h"
#include "monitor/secrets/secrets.h"
#include "monitor/sessions/member.h"
#include "monitor/trace/advice.h"
#include "policy/keys/amounts.h"

static struct {
    Supervisor *supervisor;
    bool has_stalled;
} speaker;

static void say_if_read(const char *line)
{
    speaker.has_stalled =
        speaker.has_stalled || !supervisor_await_reader(speaker.supervisor, STDERR_FILENO);
    if (!speaker.has_stalled)
        write_all(STDERR_FILENO, line, strlen(line));
}

void say_with_patience(Run *run)
{
    speaker.supervisor = &run->supervisor;
    speaker.has_stalled = false;
    if (!run->is_detached)
        say_through(say_if_read);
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
    else if (outcome->status == STATUS_KILLED && !member_was_ended())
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
    held_back_say(&run->held_back, has_failed, &run->streams.each[1].captured);
    if (has_failed && run->has_started && !run->needs.is_traced)
        held_back_say_argument(run->grant);
    if (run->needs.is_traced && run->has_started) {
        if (!run->options->quiet)
            advice_say(&run->tracer);
    } else if (run->denied.kept.count) {
        network_say_refusals(run->grant, &run->denied, outcome->exit_status);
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
    errno = sink.error == ETIMEDOUT && run->supervisor.interrupt ? EINTR : sink.error;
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
    result_add_output(json, &each[0].captured, &each[1].captured);
    return write_in_time(run, STDOUT_FILENO, json_line(json)) ||
           fail_errno("cannot print the result");
}

/* For a run that will not exit 0. */
static void say_if_committed(const Run *run)
{
    if (run->writes.journal.phase == PHASE_COMMITTED && run->writes.journal.changes.count)
        warning("the command succeeded and its changes were committed; the failure came later");
}

int run_conclude(Run *run)
{

    if (!run->grant)
        secrets_load_without_grant(&run->options->request, &run->redactor);
    say_outcome(run);
    say_refusals(run);
    if (run->outcome.exit_status)
        say_if_committed(run);
    AUTO_JSON *json = run->report.fd >= 0 || run->options->json ? run_result_json(run) : NULL;
    int status = run->outcome.exit_status, own_failure = 0;
    if (run->report.fd >= 0 && !write_report(run, json))
        own_failure = say_error();
    if (run->job.id && !run_save_job(run))
        own_failure = say_error();
    if (run->options->json && !run->is_detached && !print_result(run, json))
        own_failure = say_error();
    if (own_failure)
        say_if_committed(run);
    if (own_failure && run->supervisor.interrupt)
        return EXIT_SIGNAL_BASE + run->supervisor.interrupt;
    return own_failure && status != EXIT_TIMEOUT ? own_failure : status;
}

int conclude_with_error(const Options *options)
{
    Result result = {options->request.command, wall_clock_ms()};
    Redactor redactor = {0};
    OutputFile report;
    outcome_from_error(&result.outcome);
    secrets_load_without_grant(&options->request, &redactor);
    say("%s", result.outcome.error);
    AUTO_JSON *json = result_json(&result, &redactor);
    const char *line = json_line(json);
    if (!output_file_open(options, "report", options->report, &report) ||
        (report.fd >= 0 && !output_file_fill(&report, line)))
        say_error();
    result_add_output(json, &(Buffer){0}, &(Buffer){0});
    if (options->json)
        write_all(STDOUT_FILENO, json_line(json), strlen(json_line(json)));
    return result.outcome.exit_status;
}
