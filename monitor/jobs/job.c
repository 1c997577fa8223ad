#include "monitor/jobs/job.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/tree.h"
#include "monitor/jobs/state.h"
#include "monitor/supervise/loop.h"

#define RESERVE "reserve"
#define CONTROL "control"
enum { ROOM_TO_GROW = 64 << 10 }; /* from the first record to the last */

bool is_lack_of_room(int error)
{
    return error == ENOSPC || error == EDQUOT || error == EFBIG;
}

bool job_save(const Job *job, const cJSON *record)
{
    return tree_replace_file(job->folder, JOB_RECORD, json_line(record)) ||
           fail_errno("cannot save job %s", job->id);
}

/* The reserve is overwritten, not freed: whatever filled the disk would take the room first. */
bool job_save_last(const Job *job, const cJSON *record)
{
    const char *line = json_line(record);
    AUTO_FD file = openat(job->folder, RESERVE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return (file >= 0 && write_all(file, line, strlen(line)) &&
            ftruncate(file, (off_t)strlen(line)) == 0 && fdatasync(file) == 0 &&
            renameat(job->folder, RESERVE, job->folder, JOB_RECORD) == 0) ||
           fail_errno("cannot save job %s", job->id);
}

static bool reserve_room(const Job *job, const cJSON *record)
{
    struct rlimit most = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &most); /* to pass it is fatal */
    rlim_t size = MIN(strlen(json_line(record)) + ROOM_TO_GROW, most.rlim_cur);
    AUTO_FD file = openat(job->folder, RESERVE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return file >= 0 && (errno = posix_fallocate(file, 0, (off_t)size)) == 0;
}

static bool fill(Job *job, int jobs, const char *draft, const cJSON *record)
{
    /* Until the draft has a lock of its own, this one shows that it is not abandoned. */
    if (flock(jobs, LOCK_SH) < 0 || mkdirat(jobs, draft, 0700) < 0)
        return false;
    job->folder = openat(jobs, draft, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (job->folder < 0 || flock(job->folder, LOCK_SH) < 0 || flock(jobs, LOCK_UN) < 0 ||
        mkfifoat(job->folder, CONTROL, 0600) < 0 ||
        mknodat(job->folder, JOB_OUTPUT, S_IFREG | 0600, 0) < 0)
        return false;
    job->control = openat(job->folder, CONTROL, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return job->control >= 0 && job_save(job, record) && reserve_room(job, record);
}

bool job_create(Job *job, cJSON *record)
{
    AUTO_FD jobs = state_open("jobs", true);
    if (jobs < 0)
        return false;
    /* Ids sort by time. */
    *job = (Job){text_format("%011" PRIx64 "%s", wall_clock_ms(), random_name(5)), -1, -1};
    const char *draft = text_format(".%s", job->id);
    json_set(record, "job", json_text(job->id));
    if (fill(job, jobs, draft, record) && renameat(jobs, draft, jobs, job->id) == 0)
        return true;
    const char *fix =
        is_lack_of_room(errno) ? " (`cordon prune` makes room, and XDG_STATE_HOME moves it)" : "";
    fail_errno("cannot create a job in %s%s", state_path("jobs"), fix);
    tree_remove(jobs, draft);
    job_close(job);
    job->id = NULL;
    return false;
}

bool job_open(const char *id, Job *job)
{
    AUTO_FD jobs = state_open("jobs", false);
    *job = (Job){id, -1, -1};
    if (jobs < 0 && errno != ENOENT)
        return false;
    if (jobs >= 0 && state_is_id(id))
        job->folder = openat(jobs, id, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (job->folder < 0 || flock(job->folder, LOCK_SH) < 0 || faccessat(jobs, id, F_OK, 0) < 0) {
        job_close(job);
        return fail("there is no job %s; `cordon jobs` lists them", id);
    }
    job->control = openat(job->folder, CONTROL, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return job->control >= 0 || errno == ENXIO || errno == ENOENT ||
           fail_errno("cannot reach job %s", id);
}

void job_close(Job *job)
{
    fd_close(&job->control);
    fd_close(&job->folder);
}

bool job_is_running(const Job *job)
{
    return job->control >= 0 && poll(&(struct pollfd){.fd = job->control}, 1, 0) == 0;
}

/* The monitor saves its result before it lets go of the FIFO, so the FIFO is looked at first. */
cJSON *job_load(const Job *job)
{
    bool is_running = job_is_running(job);
    cJSON *record = state_read(job->folder, JOB_RECORD,
                               state_path(text_format("jobs/%s/" JOB_RECORD, job->id)));
    const char *status = json_get_text(record, "status");
    if (!record || (status && !text_equal(status, "running")))
        return record;
    if (is_running) {
        double now = (double)wall_clock_ms();
        json_set(record, "duration_ms",
                 cJSON_CreateNumber(MAX(now - json_get_number(record, "started_ms", now), 0)));
    } else {
        json_set(record, "status", json_text("lost"));
        json_set(record, "exit_code", cJSON_CreateNumber(EXIT_CORDON));
        json_set(record, "error", json_text("the job's monitor died, and the job with it"));
    }
    return record;
}

void job_await(const Job *job, int also, int64_t milliseconds)
{
    struct pollfd ready[] = {{.fd = job->control}, {.fd = also, .events = POLLIN}};
    int64_t began = clock_ms();
    for (int64_t left = milliseconds; job->control >= 0 && left > 0;
         left = milliseconds - (clock_ms() - began)) {
        int count = poll(ready, COUNT(ready), (int)MIN(left, INT_MAX));
        if (count > 0 || (count < 0 && errno != EINTR))
            return;
    }
}

bool job_ask_to_stop(const Job *job)
{
    return job->control < 0 || write(job->control, "k", 1) == 1 || errno == EPIPE ||
           errno == EAGAIN || fail_errno("cannot reach job %s", job->id);
}

/* A name with a dot in front is a job being created or removed, by a cordon that holds a lock. */
static void remove_if_abandoned(int jobs, const char *name)
{
    if (*name != '.' || flock(jobs, LOCK_EX | LOCK_NB) < 0)
        return;
    flock(jobs, LOCK_UN);
    AUTO_FD folder = openat(jobs, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0)
        tree_remove(jobs, name);
}

bool jobs_list(Strings *ids)
{
    AUTO_FD jobs = state_open("jobs", false);
    Strings names;
    *ids = (Strings){0};
    if (jobs < 0)
        return errno == ENOENT;
    if (!tree_names(jobs, ".", &names))
        return fail_errno("cannot list %s", state_path("jobs"));
    EACH (name, names) {
        remove_if_abandoned(jobs, *name);
        if (state_is_id(*name))
            PUSH(*ids, *name);
    }
    return true;
}

static Removal removal_after_error(const char *id)
{
    if (errno == ENOENT)
        return REMOVAL_GONE;
    if (errno == EWOULDBLOCK)
        return REMOVAL_IN_USE; /* by its monitor, a reader or another remover */
    fail_errno("cannot remove job %s", id);
    return REMOVAL_FAILED;
}

Removal job_remove(const char *id)
{
    AUTO_FD jobs = state_open("jobs", false);
    AUTO_FD folder = jobs < 0 ? -1 : openat(jobs, id, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const char *hidden = text_format(".%s", id);
    if (folder < 0 || flock(folder, LOCK_EX | LOCK_NB) < 0)
        return removal_after_error(id);
    if (faccessat(folder, JOB_STAGED, F_OK, 0) == 0)
        return REMOVAL_STAGED;
    /* A new name may need a block that a full disk lacks; the lock alone then keeps readers out. */
    bool is_removed = errno == ENOENT && (renameat(jobs, id, jobs, hidden) == 0
                                              ? tree_remove(jobs, hidden)
                                              : is_lack_of_room(errno) && tree_remove(jobs, id));
    return is_removed ? REMOVAL_DONE : removal_after_error(id);
}
