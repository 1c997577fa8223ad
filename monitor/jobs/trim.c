/* The bounds on kept jobs. A trim looks at every job, so the more there are, the rarer it is. */
#include <stdint.h>
#include <sys/param.h>

#include "base/fd.h"
#include "base/path.h"
#include "monitor/jobs/job.h"
#include "monitor/jobs/state.h"

/* In the state folder. It is neither locked nor synced: a miscount only moves the next trim. */
#define COUNTDOWN "trim.json"
enum {
    JOBS_KEPT = 256,
    FEWEST_LAUNCHES_APART = 16,
    JOBS_PER_LAUNCH = 8,
    MOST_LAUNCHES_APART = 99999
};
static const int64_t jobs_kept_bytes = INT64_C(4) << 30;

typedef struct {
    const char *id;
    int64_t saved_ns, bytes;
} Kept;

/* Always the same width, so that one small write replaces it whole. */
static bool set_countdown(int state, size_t launches)
{
    const char *text = text_format("{\"version\":%d,\"launches\":%5zu}\n", JSON_FORMAT_VERSION,
                                   MIN(launches, MOST_LAUNCHES_APART));
    AUTO_FD file = openat(state, COUNTDOWN, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
    return file >= 0 && write_all(file, text, strlen(text)) &&
           ftruncate(file, (off_t)strlen(text)) == 0;
}

static Kept measure(int jobs, const char *id)
{
    Kept kept = {id};
    struct stat info;
    if (fstatat(jobs, path_join(id, JOB_RECORD), &info, 0) == 0)
        kept.saved_ns = info.st_mtim.tv_sec * INT64_C(1000000000) + info.st_mtim.tv_nsec;
    if (fstatat(jobs, path_join(id, JOB_OUTPUT), &info, 0) == 0)
        kept.bytes = info.st_size;
    return kept;
}

/* By its start, a long job would be the first to go, before anyone had seen how it ended. */
static int last_ended_first(const void *a, const void *b)
{
    const Kept *one = a, *other = b;
    if (one->saved_ns != other->saved_ns)
        return one->saved_ns < other->saved_ns ? 1 : -1;
    return strcmp(other->id, one->id);
}

void jobs_trim_now(void)
{
    AUTO_FD state = state_open(".", false);
    AUTO_FD jobs = state_open("jobs", false);
    VEC(Kept) all = {0};
    Strings ids;
    if (!jobs_list(&ids))
        return;
    EACH (id, ids)
        PUSH(all, measure(jobs, *id));
    SORT(all, last_ended_first);
    size_t left = all.count;
    int64_t bytes = 0;
    EACH (kept, all) {
        if (kept - all.at >= JOBS_KEPT || bytes > jobs_kept_bytes)
            left -= job_remove(kept->id) == REMOVAL_DONE;
        bytes += kept->bytes;
    }
    set_countdown(state, MAX(left / JOBS_PER_LAUNCH, FEWEST_LAUNCHES_APART));
}

void jobs_trim(void)
{
    AUTO_FD state = state_open(".", false);
    AUTO_JSON *countdown = state_read(state, COUNTDOWN, COUNTDOWN);
    double launches = json_get_number(countdown, "launches", 0);
    if (launches <= 1 || launches > MOST_LAUNCHES_APART ||
        !set_countdown(state, (size_t)launches - 1))
        jobs_trim_now();
}
