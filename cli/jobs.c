/* watch, logs, jobs, kill and prune. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/tree.h"
#include "base/warning.h"
#include "cli/commands.h"
#include "monitor/jobs/kept_home.h"
#include "monitor/jobs/output.h"
#include "monitor/jobs/state.h"
#include "monitor/run/conclude.h"

enum { KILL_WAIT_MS = 10000, PRUNE_PATIENCE_MS = 500, PRUNE_RETRY_US = 2000 };

static bool says_running(const cJSON *record)
{
    const char *status = json_get_text(record, "status");
    return status && text_equal(status, "running");
}

/* Those of this command, after any of the job's own. */
static void add_warnings(cJSON *record)
{
    Strings all = json_get_strings(record, "warnings"), own = warnings_given();
    EACH (line, own)
        PUSH(all, *line);
    json_set(record, "warnings", json_strings(all));
}

static bool print_result(cJSON *record, OutputReader *reader, Clip *clip)
{
    AUTO_BUFFER output = {0};
    clip->limit = clip->limit == NO_LIMIT ? CLIP_DEFAULT_CAPTURE : clip->limit;
    if (!output_reader_read(reader, clip, &output))
        return false;
    json_set(record, "output", json_bytes(output.data, output.length));
    json_set(record, "output_truncated", cJSON_CreateBool(clip_has_cut(clip)));
    add_warnings(record);
    return json_write(STDOUT_FILENO, record) || fail_errno("cannot write to stdout");
}

static bool print_output(const Options *options, const Job *job, cJSON *record, bool only_new)
{
    double most = json_get_number(cJSON_GetObjectItem(record, "grant"), "max_output", 0);
    Clip clip = {.limit = only_new && most >= 1 && most < 1e18 ? (int64_t)most : NO_LIMIT};
    OutputReader reader;
    bool was_shown = output_reader_open(job, only_new, &reader) &&
                     output_reader_extend(&reader, says_running(record)) &&
                     (options->json ? print_result(record, &reader, &clip)
                                    : output_reader_read(&reader, &clip, NULL));
    if (was_shown && reader.is_mid_line && says_running(record) && !options->json)
        putchar('\n'); /* STILL RUNNING comes next */
    return output_reader_close(&reader, was_shown) && was_shown;
}

static void say_how_it_stands(const Options *options, const Job *job, const cJSON *record)
{
    Strings messages = json_get_strings(record, "messages");
    const char *error = json_get_text(record, "error");
    if (says_running(record) && !options->json)
        printf("STILL RUNNING: job %s; `cordon watch %s` shows what is new\n", job->id, job->id);
    EACH (message, messages)
        say("%s", *message);
    if (error && !strings_have(messages, error))
        say("%s", error);
}

int show_job(const Options *options, const char *id)
{
    Job job;
    if (!job_open(id, &job))
        return conclude_with_error(options);
    job_await(&job, -1, options->wait_ms);
    AUTO_JSON *record = job_load(&job);
    if (!record)
        return conclude_with_error(options);
    if (!print_output(options, &job, record, true))
        return say_error();
    say_how_it_stands(options, &job, record);
    double status = json_get_number(record, "exit_code", EXIT_CORDON);
    return says_running(record)          ? EXIT_UNFINISHED
           : status >= 0 && status < 256 ? (int)status
                                         : EXIT_CORDON;
}

int command_watch(const Options *options)
{
    return show_job(options, options->operands.at[0]);
}

static bool follow(const Job *job)
{
    char events[4096];
    OutputReader reader;
    AUTO_FD changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    const char *path = state_path(text_format("jobs/%s/" JOB_OUTPUT, job->id));
    if (changes < 0 || inotify_add_watch(changes, path, IN_MODIFY) < 0)
        return fail_errno("cannot watch %s", path);
    if (!output_reader_open(job, false, &reader))
        return false;
    for (bool is_running = true; is_running; job_await(job, changes, NO_LIMIT)) {
        is_running = job_is_running(job);
        while (read(changes, events, sizeof events) > 0)
            continue;
        if (!output_reader_extend(&reader, false) ||
            !output_reader_read(&reader, &(Clip){.limit = NO_LIMIT}, NULL))
            return false;
    }
    return output_reader_close(&reader, false);
}

int command_logs(const Options *options)
{
    Job job;
    if (!job_open(options->operands.at[0], &job))
        return conclude_with_error(options);
    if (options->follow && !options->json)
        return follow(&job) ? 0 : say_error();
    job_await(&job, -1, options->follow ? NO_LIMIT : 0);
    AUTO_JSON *record = options->json ? job_load(&job) : json_document();
    return record && print_output(options, &job, record, false) ? 0 : conclude_with_error(options);
}

/* A record that cannot be read is listed too, so that it can be found and pruned. */
static void add_summary(cJSON *list, const char *id)
{
    static const char *const fields[] = {"status", "exit_code", "duration_ms", "started_ms",
                                         "command"};
    Job job;
    if (!job_open(id, &job))
        return;
    AUTO_JSON *record = job_load(&job);
    cJSON *summary = json_append(list, cJSON_CreateObject());
    json_set(summary, "job", json_text(id));
    json_set(summary, "status", json_text("lost"));
    json_set(summary, "duration_ms", cJSON_CreateNumber(0));
    json_set(summary, "command", cJSON_CreateArray());
    for (size_t i = 0; i < COUNT(fields); i++)
        if (cJSON_HasObjectItem(record, fields[i]))
            json_set(summary, fields[i], cJSON_DetachItemFromObject(record, fields[i]));
    json_set(summary, "staged", cJSON_CreateBool(faccessat(job.folder, JOB_STAGED, F_OK, 0) == 0));
    if (!record)
        say_error();
    job_close(&job);
}

static void print_summaries(const cJSON *list)
{
    if (list->child)
        printf("%-16s  %-16s  %9s  %s\n", "JOB", "STATUS", "TIME", "COMMAND");
    for (const cJSON *job = list->child; job; job = job->next) {
        const char *status = json_get_text(job, "status");
        if (status && text_equal(status, "exited"))
            status = text_format("exited %.0f", json_get_number(job, "exit_code", 0));
        if (cJSON_IsTrue(cJSON_GetObjectItem(job, "staged")))
            status = text_format("%s, staged", status);
        printf("%-16s  %-16s  %8.1fs  %.100s\n", json_get_text(job, "job"),
               text_escape(status ? status : "lost"), json_get_number(job, "duration_ms", 0) / 1000,
               text_escape(text_quote_words(json_get_strings(job, "command"))));
    }
}

int command_jobs(const Options *options)
{
    Strings ids;
    if (!jobs_list(&ids))
        return conclude_with_error(options);
    AUTO_JSON *json = json_document();
    cJSON *list = json_set(json, "jobs", cJSON_CreateArray());
    EACH (id, ids)
        add_summary(list, *id);
    if (options->json)
        fputs(json_line(json), stdout);
    else
        print_summaries(list);
    return 0;
}

int command_kill(const Options *options)
{
    Job job;
    signal(SIGPIPE, SIG_IGN);
    if (!job_open(options->operands.at[0], &job))
        return conclude_with_error(options);
    if (!job_is_running(&job))
        say("job %s had already ended", job.id);
    if (!job_ask_to_stop(&job))
        return conclude_with_error(options);
    job_await(&job, -1, KILL_WAIT_MS);
    AUTO_JSON *record = options->json ? job_load(&job) : NULL;
    if (options->json && !record)
        return conclude_with_error(options);
    if (record)
        fputs(json_line(record), stdout);
    if (!job_is_running(&job))
        return 0;
    say("job %s has been asked to stop, and has not yet", job.id);
    return EXIT_UNFINISHED;
}

static bool has_ended(const char *id)
{
    Job job;
    bool is_over = !job_open(id, &job) || !job_is_running(&job);
    job_close(&job);
    return is_over;
}

/* Most readers of a finished job, such as `cordon jobs`, hold it only for a moment. */
static Removal remove_patiently(const char *id, int64_t *patience_ms)
{
    Removal removal = job_remove(id);
    if (removal != REMOVAL_IN_USE || !has_ended(id))
        return removal;
    int64_t began = clock_ms();
    while ((removal = job_remove(id)) == REMOVAL_IN_USE && clock_ms() - began < *patience_ms)
        usleep(PRUNE_RETRY_US);
    if (removal == REMOVAL_IN_USE) {
        *patience_ms /= 2; /* so that many held jobs take little longer than one */
        warning("job %s is kept, because another cordon is reading it", id);
    }
    return removal;
}

/* They may be the only copies. */
static void mention_kept_files(void)
{
    Strings names;
    if (tree_names(AT_FDCWD, resolve(state_path("kept")).real, &names) && names.count)
        warning("%s holds files that could not be saved where they belong; remove them yourself",
                state_path("kept"));
}

static int prune_home(const Options *options, const char *name)
{
    if (!kept_home_remove(name))
        return conclude_with_error(options);
    AUTO_JSON *json = json_document();
    json_append(json_set(json, "removed", cJSON_CreateArray()), json_text(name));
    add_warnings(json);
    fputs(options->json ? json_line(json) : text_format("removed the home %s\n", name), stdout);
    return 0;
}

int command_prune(const Options *options)
{
    Strings ids, removed = {0};
    int status = 0;
    int64_t patience_ms = PRUNE_PATIENCE_MS;
    if (options->request.flags.home.count)
        return prune_home(options, options->request.flags.home.at->text);
    if (!jobs_list(&ids))
        return conclude_with_error(options);
    EACH (id, ids) {
        Removal removal = remove_patiently(*id, &patience_ms);
        if (removal == REMOVAL_DONE)
            PUSH(removed, *id);
        else if (removal == REMOVAL_STAGED)
            say("job %s is kept for its staged changes; commit or discard them", *id);
        else if (removal == REMOVAL_FAILED)
            status = say_error();
    }
    mention_kept_files();
    AUTO_JSON *json = json_document();
    json_set(json, "removed", json_strings(removed));
    add_warnings(json);
    fputs(options->json ? json_line(json)
                        : text_format("removed %zu finished job%s\n", removed.count,
                                      removed.count == 1 ? "" : "s"),
          stdout);
    return status;
}
