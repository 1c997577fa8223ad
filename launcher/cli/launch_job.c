/* A launch that is stored as a job. */
#include "base/fd.h"
#include "launcher/cli/result.h"

bool launch_make_job(Launch *launch)
{
    AUTO_JSON *record = result_json(launch);
    if (!job_create(&launch->job, record))
        return false;
    if (launch->streams.use != OUTPUT_DISCARD)
        return true;
    int output = openat(launch->job.folder, JOB_OUTPUT, O_WRONLY | O_APPEND | O_CLOEXEC);
    PUSH(launch->streams.spools, (Spool){output, "the job's output", launch->options->spool_limit});
    return output >= 0 || fail_errno("cannot open the job's output");
}

bool launch_save_job(const Launch *launch)
{
    AUTO_JSON *record = result_json(launch);
    json_set(record, "messages", json_strings(launch->messages));
    return job_save(&launch->job, record);
}

static void on_stop_request(void *owner)
{
    Launch *launch = owner;
    char request[64];
    if (read(launch->job.control, request, sizeof request) > 0)
        supervisor_stop(&launch->supervisor, STATUS_KILLED);
}

bool launch_begin_job(Launch *launch)
{
    if (!launch->job.id)
        return true;
    Watch *requests = arena_alloc(sizeof *requests);
    *requests = WATCH(launch->job.control, on_stop_request, launch);
    bool has_begun = loop_want(requests, EPOLLIN) && launch_save_job(launch);
    fd_close(&launch->on_start);
    return has_begun;
}
