/* `start`: the same launch as `run`, by a supervisor that has let go of its caller. */
#include <sys/wait.h>

#include "base/fd.h"
#include "cli/commands.h"
#include "monitor/run/result.h"

static Launch *detached;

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

static bool let_go_of_caller(Launch *launch)
{
    Descriptors kept = {0};
    PUSH(kept, launch->job.folder);
    PUSH(kept, launch->job.control);
    PUSH(kept, launch->report.fd);
    PUSH(kept, launch->on_start);
    EACH (spool, launch->streams.spools)
        PUSH(kept, spool->fd);
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (dup2(nothing, fd) < 0)
            return fail_errno("cannot detach the job");
    return (fd_close_others(kept.at, kept.count) && chdir("/") == 0) ||
           fail_errno("cannot detach the job");
}

static _Noreturn void supervise_job(Launch *launch)
{
    /* A second fork leaves the supervisor nobody's child, and unable to gain a terminal. */
    pid_t supervisor = setsid() < 0 ? -1 : fork();
    if (supervisor > 0)
        _exit(0);
    detached = launch;
    say_through(keep_message);
    if (supervisor == 0 ? let_go_of_caller(launch) : fail_errno("cannot detach the job"))
        launch_carry_out(launch);
    else
        outcome_from_error(&launch->outcome);
    _exit(result_conclude(launch));
}

/* Returns once the job has started, or has failed to. */
static bool detach(Launch *launch)
{
    int started[2];
    char unused;
    if (pipe2(started, O_CLOEXEC) < 0)
        return fail_errno("cannot start the job");
    launch->on_start = started[1];
    pid_t child = fork();
    if (child == 0)
        supervise_job(launch);
    fd_close(&launch->on_start);
    AUTO_FD waiting = started[0];
    if (child < 0)
        return fail_errno("cannot start the job");
    fd_close(&launch->job.control);
    waitpid(child, NULL, 0);
    return TEMP_FAILURE_RETRY(read(waiting, &unused, 1)) >= 0 ||
           fail_errno("cannot wait for the job");
}

int command_start(const Options *options)
{
    Launch *launch = launch_new(options, OUTPUT_DISCARD);
    if (!launch_decide(launch))
        return result_conclude(launch);
    if (!launch_make_job(launch) || !detach(launch)) {
        outcome_from_error(&launch->outcome);
        return result_conclude(launch);
    }
    jobs_trim();
    return show_job(options, launch->job.id);
}
