#include "monitor/supervise/limits.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/processes.h"

/* The watch looks this often, but spends no more than a twentieth of its time looking. */
enum { WATCH_INTERVAL_MS = 40, REST_FACTOR = 20, LONGEST_REST_MS = 1000 };

typedef struct {
    int64_t private, shared;
} Memory;

const char *limits_method_name(LimitsMethod method)
{
    static const char *const names[] = {"none", "cgroup", "rlimits"};
    return names[method];
}

static int64_t bytes_after(const char *text, const char *field)
{
    const char *found = strstr(text, field);
    return found ? strtoll(found + strlen(field), NULL, 10) * 1024 : 0;
}

/* Resident sizes count a page once for each process that shares it. Proportional ones do not, but
 * are slow to get. Pages of files are left out, as the kernel can drop them. */
static void add_exact_memory(int proc, const Process *process, Memory *total)
{
    char path[64];
    AUTO_BUFFER text = {0};
    snprintf(path, sizeof path, "%d/smaps_rollup", process->pid);
    AUTO_FD file = openat(proc, path, O_RDONLY | O_CLOEXEC);
    Process still;
    if (file >= 0 && read_up_to(file, 4096, &text) && strstr(text.data, "Pss_Anon:")) {
        total->private += bytes_after(text.data, "Pss_Anon:") + bytes_after(text.data, "SwapPss:");
        total->shared += bytes_after(text.data, "Pss_Shmem:");
    } else if (process_read(proc, process->pid, &still)) {
        total->private += still.resident;
    }
}

static int64_t scratch_in_use(const Limits *limits)
{
    struct statfs info;
    return limits->scratch >= 0 && fstatfs(limits->scratch, &info) == 0
               ? (int64_t)(info.f_blocks - info.f_bfree) * info.f_bsize
               : 0;
}

static int64_t memory_in_use(const Limits *limits, const Process *all, size_t count, int64_t limit)
{
    int64_t scratch = scratch_in_use(limits), rough = scratch;
    Memory exact = {0};
    for (size_t i = 0; i < count; i++)
        rough += all[i].resident;
    if (rough <= MIN(limit, limits->supervisor->outcome.peak_memory))
        return 0; /* neither over the limit nor a new peak */
    for (size_t i = 0; i < count; i++)
        add_exact_memory(limits->proc, &all[i], &exact);
    return exact.private + MAX(exact.shared, scratch);
}

static void on_timer(void *owner)
{
    Limits *limits = owner;
    Supervisor *supervisor = limits->supervisor;
    const Policy *granted = limits->granted;
    int64_t began = clock_ms();
    int64_t tasks = supervisor->sandbox->spec.setup == SETUP_BROKERED ? -1 : 0; /* not the broker */
    AUTO_BUFFER found = {0};
    size_t count =
        processes_below(limits->proc, limits->scratch >= 0 ? 1 : supervisor->init, &found);
    const Process *all = (const Process *)(const void *)found.data;
    for (size_t i = 0; i < count; i++)
        tasks += all[i].threads;
    limits->reached_pids |= tasks >= granted->pids;
    int64_t memory =
        granted->memory == NO_LIMIT ? 0 : memory_in_use(limits, all, count, granted->memory);
    supervisor->outcome.peak_memory = MAX(supervisor->outcome.peak_memory, memory);
    if (memory > granted->memory || tasks > granted->pids)
        supervisor_stop(supervisor, memory > granted->memory ? STATUS_MEMORY : STATUS_PIDS);
    int64_t rest = MIN((clock_ms() - began) * REST_FACTOR, LONGEST_REST_MS);
    if (!loop_set_timer(&limits->timer, MAX(rest, WATCH_INTERVAL_MS)))
        supervisor_abort(supervisor);
}

void limits_open(Limits *limits, Supervisor *supervisor, const Policy *granted)
{
    *limits = (Limits){.supervisor = supervisor,
                       .granted = granted,
                       .cgroup.entrance = -1,
                       .timer = WATCH(-1, on_timer, limits),
                       .proc = -1,
                       .scratch = -1};
    if (granted->memory == NO_LIMIT && granted->pids == NO_LIMIT)
        return;
    limits->method = cgroup_create(&limits->cgroup, granted) ? LIMITS_CGROUP : LIMITS_RLIMITS;
}

bool limits_begin(Limits *limits)
{
    const Supervisor *supervisor = limits->supervisor;
    bool has_own = supervisor->sandbox->has_own_pids;
    /* PID 1 joins it, and so does a broker, since what it makes is the command's. */
    if (limits->method == LIMITS_CGROUP &&
        (has_own || supervisor->sandbox->spec.setup == SETUP_BROKERED))
        return cgroup_allow_one_more(&limits->cgroup);
    if (limits->method != LIMITS_RLIMITS)
        return true;
    limits->proc = openat(supervisor->root, has_own ? "proc" : "/proc", O_PATH | O_CLOEXEC);
    if (has_own)
        limits->scratch =
            openat(supervisor->root, supervisor->sandbox->spec.scratch + 1, O_PATH | O_CLOEXEC);
    if (limits->proc < 0 || (has_own && limits->scratch < 0))
        return fail_errno("cannot watch the limits");
    return loop_set_timer(&limits->timer, WATCH_INTERVAL_MS);
}

static void read_cgroup(Limits *limits, bool has_failed, Outcome *outcome)
{
    const Cgroup *cgroup = &limits->cgroup;
    limits->reached_pids = cgroup_read(cgroup, "pids.events", "max ") > 0;
    outcome->peak_memory = MAX(outcome->peak_memory, cgroup_read(cgroup, "memory.peak", ""));
    outcome->cpu_ms = MAX(outcome->cpu_ms, cgroup_read(cgroup, "cpu.stat", "usage_usec ") / 1000);
    bool was_killed = (has_failed || outcome->has_lost_broker) &&
                      cgroup_read(cgroup, "memory.events", "oom_kill ") > 0;
    if (was_killed && outcome->has_lost_broker) { /* the kernel ends the whole cgroup */
        outcome->error = NULL;
        outcome_from_signal(outcome, SIGKILL);
    }
    if (was_killed)
        outcome->status = STATUS_MEMORY;
    if (outcome->error && cgroup_read(cgroup, "memory.events", "oom ") > 0)
        outcome->error = text_format(
            "the memory limit is too small to start the command; raise it (%s)", outcome->error);
}

void limits_finish(Limits *limits, Outcome *outcome)
{
    if (limits->method == LIMITS_NONE)
        return;
    bool has_failed = (outcome->status == STATUS_EXITED || outcome->status == STATUS_SIGNALED) &&
                      outcome->exit_status;
    int64_t pids = limits->granted->pids;
    limits->reached_pids |= outcome->tasks_left > 0 && outcome->tasks_left + 1 >= pids;
    if (limits->method == LIMITS_CGROUP)
        read_cgroup(limits, has_failed, outcome);
    if (has_failed && limits->reached_pids && outcome->status != STATUS_MEMORY)
        outcome->status = STATUS_PIDS;
    cgroup_remove(&limits->cgroup);
    loop_close(&limits->timer);
    fd_close(&limits->proc);
    fd_close(&limits->scratch);
}
