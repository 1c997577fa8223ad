#include "monitor/supervise/terminal.h"

#include <errno.h>
#include <signal.h>

#include "base/fd.h"

bool terminal_is_ours(const Terminal *terminal)
{
    return terminal->fd >= 0 && tcgetpgrp(terminal->fd) == getpgrp();
}

static void remember_modes(Terminal *terminal)
{
    if (!terminal->has_modes && terminal_is_ours(terminal))
        terminal->has_modes = tcgetattr(terminal->fd, &terminal->modes) == 0;
}

void terminal_open(Terminal *terminal)
{
    *terminal = (Terminal){.fd = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK)};
    remember_modes(terminal);
}

void terminal_suspend(Terminal *terminal)
{
    pid_t foreground = terminal->fd < 0 ? -1 : tcgetpgrp(terminal->fd);
    bool was_ours = terminal_is_ours(terminal);
    sigset_t stop, before;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    /* An editor stops its whole job, but from inside the sandbox that reaches nothing out here. */
    kill(was_ours ? 0 : getpid(), SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
    /* A shell inside had taken the terminal for a group of its own. */
    if (!was_ours && terminal_is_ours(terminal) && terminal->has_modes && foreground > 0 &&
        getpgid(foreground) != getpgid(getppid()))
        tcsetpgrp(terminal->fd, foreground);
    remember_modes(terminal);
}

void terminal_restore(const Terminal *terminal, bool command_was_cut_short)
{
    if (!terminal->has_modes)
        return;
    sigset_t quiet, before;
    sigemptyset(&quiet);
    sigaddset(&quiet, SIGTTOU);
    sigprocmask(SIG_BLOCK, &quiet, &before);
    pid_t foreground = tcgetpgrp(terminal->fd);
    if (foreground != getpgrp() &&
        (foreground <= 0 || (kill(-foreground, 0) < 0 && errno == ESRCH)))
        tcsetpgrp(terminal->fd, getpgrp());
    /* In `cordon run ... | less` the modes are the pager's business. */
    struct stat output;
    bool feeds_pipe = fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);
    if (terminal_is_ours(terminal) && (command_was_cut_short || !feeds_pipe))
        tcsetattr(terminal->fd, TCSANOW, &terminal->modes);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
