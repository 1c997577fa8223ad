#include "monitor/writes/cleanup.h"

#include <errno.h>
#include <poll.h>
#include <sys/wait.h>

#include "base/arguments.h"
#include "base/error.h"
#include "base/fd.h"

enum { TRIES = 40, REST_MS = 50 };

/* It leaves cordon's process group, which is often killed as a whole, and holds nothing open. */
static bool cordon_is_killed(int line)
{
    char word;
    setsid();
    arguments_erase();
    if (dup2(line, STDIN_FILENO) < 0 || !fd_close_others(NULL, 0))
        return false;
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    return TEMP_FAILURE_RETRY(read(STDIN_FILENO, &word, 1)) == 0;
}

bool cleanup_start(Cleanup *cleanup, bool (*tidy)(const void *subject), const void *subject)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("pipe");
    AUTO_FD theirs = ends[0];
    AUTO_FD ours = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return fail_errno("fork");
    if (pid > 0) {
        *cleanup = (Cleanup){pid, fd_take(&ours)};
        return true;
    }
    for (int tries = cordon_is_killed(theirs) ? TRIES : 0; tries > 0 && !tidy(subject); tries--)
        poll(NULL, 0, REST_MS);
    _exit(0);
}

void cleanup_dismiss(Cleanup *cleanup)
{
    if (!cleanup->pid)
        return;
    write_all(cleanup->line, "", 1);
    fd_close(&cleanup->line);
    TEMP_FAILURE_RETRY(waitpid(cleanup->pid, NULL, 0));
    cleanup->pid = 0;
}
