/* A launch that is stored as a job. */
#include "base/fd.h"
#include "base/warning.h"
#include "monitor/jobs/output.h"
#include "monitor/run/result.h"

/* So much output cannot wait for the next trim, and took far longer than one. */
enum { LARGE_OUTPUT = 16 << 20 };
/* Staged writes, their list and their diff share a disk with the output, and matter more. */
enum { ROOM_FOR_STAGING = 64 << 20 };

bool launch_make_job(Launch *launch)
{
    AUTO_JSON *record = result_json(launch);
    if (!job_create(&launch->job, record))
        return false;
    if (launch->streams.use != OUTPUT_DISCARD)
        return true;
    Spool output = {output_open(&launch->job), "the job's output", launch->options->spool_limit};
    if (writes_need_job(launch))
        spool_leave_room(&output, ROOM_FOR_STAGING);
    PUSH(launch->streams.spools, output);
    return output.fd >= 0;
}

static cJSON *record_of(const Launch *launch)
{
    cJSON *record = result_json(launch);
    json_set(record, "messages", json_strings(launch->messages));
    return record;
}

/* Leaves `most` items, from the front or from the back. Returns whether there were more. */
static bool cut_list(cJSON *record, const char *name, int most, bool keeps_last)
{
    cJSON *list = cJSON_GetObjectItem(record, name);
    int excess = cJSON_GetArraySize(list) - most;
    for (int i = 0; i < excess; i++)
        cJSON_Delete(
            cJSON_DetachItemViaPointer(list, keeps_last ? list->child : list->child->prev));
    return excess > 0;
}

static bool save_shortened(const Launch *launch, int most)
{
    AUTO_JSON *record = record_of(launch);
    cut_list(record, "changes", most, false);
    cut_list(record, "appeared", most, false);
    if (cut_list(record, "denied", most, false))
        json_set(record, "denied_truncated", cJSON_CreateTrue());
    /* The last of these tells of the cut. */
    cut_list(record, "warnings", most + 1, true);
    cut_list(record, "messages", most + 1, true);
    return job_save_last(&launch->job, record);
}

static bool save_what_fits(const Launch *launch)
{
    static const int lengths[] = {256, 64, 8, 0};
    AUTO_JSON *record = record_of(launch);
    bool is_saved = job_save_last(&launch->job, record);
    for (size_t i = 0; !is_saved && is_lack_of_room(errno) && i < COUNT(lengths); i++) {
        warning("the state folder is full, so the record of job %s lists only some of its changes, "
                "refusals and messages",
                launch->job.id);
        is_saved = save_shortened(launch, lengths[i]);
    }
    return is_saved;
}

bool launch_save_job(const Launch *launch)
{
    struct stat output;
    if (!save_what_fits(launch))
        return false;
    if (fstatat(launch->job.folder, JOB_OUTPUT, &output, 0) == 0 && output.st_size >= LARGE_OUTPUT)
        jobs_trim_now();
    return true;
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
    AUTO_JSON *record = record_of(launch);
    bool has_begun = loop_want(requests, EPOLLIN) && job_save(&launch->job, record);
    fd_close(&launch->on_start);
    return has_begun;
}
