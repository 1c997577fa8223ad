#include "monitor/run/detach.h"

#include <sys/wait.h>

#include "base/fd.h"
#include "base/interrupt.h"
#include "monitor/run/carry_out.h"
#include "monitor/run/conclude.h"
#include "monitor/run/job.h"
#include "monitor/sessions/member.h"

static Run *detached;

/* Nobody is listening, so cordon's lines go into the record, and `watch` prints them. They are not
 * in the arena, which the speaker may be about to release. */
static void keep_message(const char *line)
{
    Strings *kept = &detached->messages;
    if (kept->count == kept->room) {
        kept->room = 2 * kept->room + 8;
        kept->at = must_have(reallocarray(kept->at, kept->room, sizeof *kept->at));
    }
    kept->at[kept->count++] =
        must_have(strndup(line + strlen("cordon: "), strlen(line) - strlen("cordon: \n")));
}

static bool let_go_of_caller(Run *run)
{
    Descriptors kept = {0};
    PUSH(kept, run->job.folder);
    PUSH(kept, run->job.control);
    PUSH(kept, run->report.fd);
    PUSH(kept, run->on_start);
    EACH (spool, run->streams.spools)
        PUSH(kept, spool->fd);
    member_list_descriptors(&kept);
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (dup2(nothing, fd) < 0)
            return fail_errno("cannot detach the job");
    return (fd_close_others(kept.at, kept.count) && chdir("/") == 0) ||
           fail_errno("cannot detach the job");
}

static _Noreturn void supervise_job(Run *run)
{
    /* A second fork leaves the monitor nobody's child, and unable to gain a terminal. */
    pid_t supervisor = setsid() < 0 ? -1 : fork();
    if (supervisor > 0)
        _exit(0);
    detached = run;
    run->is_detached = true;
    say_through(keep_message);
    if (supervisor == 0 ? let_go_of_caller(run) : fail_errno("cannot detach the job"))
        run_carry_out(run);
    else
        outcome_from_error(&run->outcome);
    _exit(run_conclude(run));
}

static const char *farewell;

static void say_farewell(int number)
{
    (void)!write(STDERR_FILENO, farewell, strlen(farewell));
    signal(number, SIG_DFL);
    raise(number);
}

/* Ending a wait never ends a job, so the caller must learn its id. */
static void name_job_if_interrupted(const char *id)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    farewell =
        text_format("cordon: interrupted, but the job goes on; `cordon kill %s` stops it\n", id);
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (signal(numbers[i], say_farewell) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
    interrupt_unblock();
}

/* Returns once the job has started, or has failed to. */
static bool detach(Run *run)
{
    int started[2];
    char unused;
    if (pipe2(started, O_CLOEXEC) < 0)
        return fail_errno("cannot start the job");
    run->on_start = started[1];
    pid_t child = fork();
    if (child == 0)
        supervise_job(run);
    fd_close(&run->on_start);
    AUTO_FD waiting = started[0];
    if (child < 0)
        return fail_errno("cannot start the job");
    fd_close(&run->job.control);
    member_let_go();
    name_job_if_interrupted(run->job.id);
    waitpid(child, NULL, 0);
    return TEMP_FAILURE_RETRY(read(waiting, &unused, 1)) >= 0 ||
           fail_errno("cannot wait for the job");
}

bool run_detach(Run *run)
{
    interrupt_block();
    if (!run_make_job(run) || !detach(run)) {
        outcome_from_error(&run->outcome);
        return false;
    }
    jobs_trim();
    return true;
}
