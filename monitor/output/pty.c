#include "monitor/output/pty.h"

#include <errno.h>
#include <limits.h>
#include <sys/ioctl.h>

#include "base/fd.h"
#include "base/path.h"

bool pty_is_fitting(const Supervisor *supervisor)
{
    return supervisor->terminal.has_modes && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
           isatty(STDOUT_FILENO);
}

/* The caller's process group has no number inside a PID namespace. An interactive dash tries to
 * hand the terminal back to it on leaving, and then exits 2 whatever its status was. */
bool pty_is_needed(const SandboxNeeds *needs)
{
    Strings words = needs->program.words;
    const char *name = path_name(needs->program.path);
    bool is_interactive = true;
    for (size_t i = 1; i < words.count; i++)
        is_interactive = is_interactive && *words.at[i] == '-';
    return needs->grant->confined && is_interactive &&
           (text_equal(name, "sh") || text_equal(name, "dash") || text_equal(name, "ash"));
}

static void follow_command(void *owner)
{
    Pty *pty = owner;
    bool can_read = terminal_is_ours(&pty->supervisor->terminal) && !sink_is_busy(&pty->to_command);
    loop_want(&pty->keys, can_read ? EPOLLIN : 0);
}

static void on_keys(void *owner)
{
    Pty *pty = owner;
    char keys[PIPE_BUF];
    ssize_t length = read(pty->keys.fd, keys, sizeof keys);
    if (length > 0)
        sink_write(&pty->to_command, keys, (size_t)length);
    else if (length == 0 || (errno != EAGAIN && errno != EINTR))
        loop_close(&pty->keys);
    follow_command(pty);
}

static void copy_size(const Pty *pty)
{
    struct winsize size;
    if (ioctl(pty->supervisor->terminal.fd, TIOCGWINSZ, &size) == 0)
        ioctl(pty->master, TIOCSWINSZ, &size); /* which sends the command SIGWINCH */
}

static void set_raw(Pty *pty, bool is_raw)
{
    const Terminal *terminal = &pty->supervisor->terminal;
    struct termios modes = terminal->modes;
    if (is_raw)
        cfmakeraw(&modes);
    if (terminal_is_ours(terminal))
        tcsetattr(terminal->fd, TCSANOW, &modes);
}

static void on_terminal_event(void *owner, int signal)
{
    Pty *pty = owner;
    if (signal != SIGWINCH)
        set_raw(pty, signal == SIGCONT);
    copy_size(pty);
    follow_command(pty);
}

bool pty_open(Pty *pty, Supervisor *supervisor)
{
    int *ends = supervisor->streams;
    *pty =
        (Pty){.supervisor = supervisor, .keys = WATCH(-1, on_keys, pty), .to_command.watch.fd = -1};
    pty->master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    const char *name = pty->master >= 0 && unlockpt(pty->master) == 0 ? ptsname(pty->master) : NULL;
    for (int fd = 0; name && fd <= STDOUT_FILENO; fd++)
        ends[fd] = ioctl(pty->master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (!name || ends[0] < 0 || ends[1] < 0 ||
        tcsetattr(ends[0], TCSANOW, &supervisor->terminal.modes) < 0)
        return fail_errno("cannot open a terminal for the command");
    copy_size(pty);
    pty->name = text_format("%s", name);
    return true;
}

bool pty_begin(Pty *pty)
{
    pty->keys.fd = fcntl(pty->supervisor->terminal.fd, F_DUPFD_CLOEXEC, 3);
    sink_open(&pty->to_command, pty->master, follow_command, pty);
    pty->supervisor->terminal_hook = (Hook){on_terminal_event, pty};
    set_raw(pty, true);
    return loop_want(&pty->keys, EPOLLIN);
}

void pty_stop_input(Pty *pty)
{
    pty->supervisor->terminal_hook = (Hook){0};
    loop_close(&pty->keys);
    sink_close(&pty->to_command, 0);
}

void pty_close(Pty *pty)
{
    set_raw(pty, false);
    fd_close(&pty->master);
}
