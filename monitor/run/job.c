#include "monitor/run/job.h"

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/jobs/output.h"

/* So much output cannot wait for the next trim, and took far longer than one. */
enum { LARGE_OUTPUT = 16 << 20 };
/* Staged writes, their list and their diff share a disk with the output, and matter more. */
enum { ROOM_FOR_STAGING = 64 << 20 };

bool run_make_job(Run *run)
{
    AUTO_JSON *record = run_result_json(run);
    if (!job_create(&run->job, record))
        return false;
    if (run->streams.use != OUTPUT_DISCARD)
        return true;
    Spool output = {output_open(&run->job), "the job's output", run->options->spool_limit};
    if (run_stages_on_disk(run))
        spool_leave_room(&output, ROOM_FOR_STAGING);
    PUSH(run->streams.spools, output);
    return output.fd >= 0;
}

static cJSON *record_of(const Run *run)
{
    cJSON *record = run_result_json(run);
    json_set(record, "messages", json_strings(run->messages));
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

static bool save_shortened(const Run *run, int most)
{
    AUTO_JSON *record = record_of(run);
    cut_list(record, "changes", most, false);
    cut_list(record, "appeared", most, false);
    if (cut_list(record, "denied", most, false))
        json_set(record, "denied_truncated", cJSON_CreateTrue());
    /* The last of these tells of the cut. */
    cut_list(record, "warnings", most + 1, true);
    cut_list(record, "messages", most + 1, true);
    return job_save_last(&run->job, record);
}

static bool save_what_fits(const Run *run)
{
    static const int lengths[] = {256, 64, 8, 0};
    AUTO_JSON *record = record_of(run);
    bool is_saved = job_save_last(&run->job, record);
    for (size_t i = 0; !is_saved && is_lack_of_room(errno) && i < COUNT(lengths); i++) {
        warning("the state folder is full, so the record of job %s lists only some of its changes, "
                "refusals and messages",
                run->job.id);
        is_saved = save_shortened(run, lengths[i]);
    }
    return is_saved;
}

bool run_save_job(const Run *run)
{
    struct stat output;
    if (!save_what_fits(run))
        return false;
    if (fstatat(run->job.folder, JOB_OUTPUT, &output, 0) == 0 && output.st_size >= LARGE_OUTPUT)
        jobs_trim_now();
    return true;
}

static void on_stop_request(void *owner)
{
    Run *run = owner;
    char request[64];
    if (read(run->job.control, request, sizeof request) > 0)
        supervisor_stop(&run->supervisor, STATUS_KILLED);
}

bool run_begin_job(Run *run)
{
    if (!run->job.id)
        return true;
    Watch *requests = arena_alloc(sizeof *requests);
    *requests = WATCH(run->job.control, on_stop_request, run);
    AUTO_JSON *record = record_of(run);
    bool has_begun = loop_want(requests, EPOLLIN) && job_save(&run->job, record);
    fd_close(&run->on_start);
    return has_begun;
}
