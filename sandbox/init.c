#include "sandbox/init.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/processes.h"
#include "sandbox/attributes.h"
#include "sandbox/deferred_filters.h"
#include "sandbox/exec.h"
#include "sandbox/setup.h"

typedef struct {
    Confinement *state;
    int signals;
    AttributeServer attributes;
    pid_t command;
    int status;
    bool command_ended, is_terminating, is_killing;
    int64_t deadline;
    sigset_t sent_to_job; /* signals that reached the whole job, and so the command too */
} Init;

static void signal_all(const Init *init, int signal)
{
    if (init->state->reaches_only_sandbox)
        kill(-1, signal);
    else
        processes_signal_own(signal, 0);
}

static void reap(Init *init)
{
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
        if (child == init->command && WIFSTOPPED(status)) {
            notice_tell(init->state->channel, NOTICE_STOPPED, WSTOPSIG(status));
        } else if (child == init->command) {
            init->status = status;
            init->command_ended = true;
        } else if (child == init->state->broker && WIFSIGNALED(status) && !init->is_killing) {
            notice_tell(init->state->channel, NOTICE_BROKER_KILLED, WTERMSIG(status));
        }
    }
}

static void read_signals(Init *init)
{
    struct signalfd_siginfo info;
    while (read(init->signals, &info, sizeof info) == sizeof info) {
        bool from_outside = info.ssi_pid == 0 || getpid() != 1;
        if (info.ssi_signo != SIGCHLD && init->state->spec->shares_terminal && from_outside &&
            getpgid(init->command) == getpgid(0))
            sigaddset(&init->sent_to_job, (int)info.ssi_signo);
    }
    reap(init);
}

/* The kernel signals a process group newest first, so a signal for the whole job is here before
 * the monitor can pass on its own copy. */
static void forward(Init *init, int signal)
{
    bool is_terminal_key =
        signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP || signal == SIGCONT;
    read_signals(init);
    if (sigismember(&init->sent_to_job, signal))
        sigdelset(&init->sent_to_job, signal);
    else if (!init->command_ended && (!is_terminal_key || kill(-init->command, signal) < 0))
        kill(init->command, signal);
}

static void terminate(Init *init)
{
    if (init->is_terminating)
        return;
    init->is_terminating = true;
    init->deadline = clock_ms() + GRACE_MS;
    signal_all(init, SIGTERM);
    signal_all(init, SIGCONT);
}

static bool has_children(void)
{
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

/* Returns false when it is time to kill whatever is left. */
static bool obey(Init *init)
{
    AUTO_MESSAGE(message);
    Notice notice;
    if (!notice_receive(init->state->channel, &message, &notice))
        return false;
    if (notice.kind == NOTICE_SIGNAL)
        forward(init, notice.value);
    if (notice.kind == NOTICE_TERMINATE)
        terminate(init);
    return notice.kind != NOTICE_KILL;
}

/* The clock is kept here, where a suspended or stalled monitor cannot stop it. After SIGTERM
 * every process gets the grace period, not only the command. */
static void wait_for_end(Init *init)
{
    while (!init->command_ended || (init->is_terminating && has_children())) {
        struct pollfd ready[] = {
            {init->signals, POLLIN}, {init->state->channel, POLLIN}, {init->attributes.fd, POLLIN}};
        int64_t left = init->deadline - clock_ms();
        if (left <= 0 && init->is_terminating)
            return;
        if (left <= 0) {
            terminate(init);
            notice_tell(init->state->channel, NOTICE_TIMED_OUT, 0);
            continue;
        }
        if (poll(ready, COUNT(ready), init->deadline == NO_LIMIT ? -1 : (int)MIN(left, INT_MAX)) <
                0 &&
            errno != EINTR) {
            fail_errno("cannot wait for the command");
            exec_report_failure(init->state);
            return;
        }
        if (ready[0].revents)
            read_signals(init);
        if (ready[2].revents)
            attributes_serve(&init->attributes, ready[2].revents);
        if (ready[1].revents && !obey(init))
            return;
    }
}

/* A shell that cannot fork exits at once, before the monitor's watch has looked. */
static int64_t count_tasks_left(const Init *init)
{
    AUTO_BUFFER found = {0};
    int64_t tasks = 0;
    if (init->status == 0 || init->state->spec->pids == NO_LIMIT)
        return 0;
    size_t count = processes_below(AT_FDCWD, getpid(), &found);
    for (size_t i = 0; i < count; i++)
        tasks += ((const Process *)(const void *)found.data)[i].threads;
    return tasks;
}

static void end_everything(Init *init)
{
    int64_t tasks_left = count_tasks_left(init);
    init->is_killing = true;
    while (has_children()) {
        siginfo_t info;
        signal_all(init, SIGKILL);
        waitid(P_ALL, 0, &info, WEXITED | WNOWAIT | __WALL);
        reap(init);
    }
    struct rusage used = {0};
    getrusage(RUSAGE_CHILDREN, &used);
    Notice ended = {
        .kind = NOTICE_ENDED,
        .value = init->status,
        .cpu_ms = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000 +
                  (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000,
        .peak_memory = used.ru_maxrss * 1024,
        .tasks_left = tasks_left,
    };
    notice_send(init->state->channel, &ended, -1);
}

/* The specification lies in the message, which is therefore kept. */
static bool receive_spec(int channel, NoticeKind kind, Message *message)
{
    *message = (Message){.fd = -1};
    if (!channel_receive(channel, SIZE_MAX, message, NO_DEADLINE))
        return fail_errno("cannot hear from the monitor");
    return message->kind == kind || fail("the monitor did not release the command");
}

static bool take_position(const SandboxSpec *spec)
{
    uint64_t every_signal = UINT64_MAX; /* libc would leave out the two that it reserves */
    if (!spec->shares_terminal && setsid() < 0)
        return fail_errno("cannot start a session");
    if (spec->owns_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
        return fail_errno("cannot give the command its terminal");
    return syscall(SYS_rt_sigprocmask, SIG_BLOCK, &every_signal, NULL, sizeof every_signal) == 0 ||
           fail_errno("cannot block signals");
}

static bool build_sandbox(Confinement *state)
{
    static Message message;
    static SandboxSpec spec;
    Wire wire = WIRE_READING(&message.body);
    state->spec = &spec;
    if (!receive_spec(state->channel, NOTICE_BUILD, &message))
        return false;
    wire_sandbox_spec(&wire, &spec);
    if (!wire_is_done(&wire) || spec.setup >= SETUP_KINDS) {
        spec = (SandboxSpec){0};
        return fail("the sandbox's specification is damaged");
    }
    state->cgroup = message.fd;
    return take_position(&spec) && setup_sandbox(state);
}

static bool await_command(Confinement *state)
{
    static Message message;
    static CommandSpec command;
    Wire wire = WIRE_READING(&message.body);
    AUTO_FD root = open("/", O_PATH | O_CLOEXEC);
    if (root < 0)
        return fail_errno("cannot open the sandbox's root");
    if (!notice_send(state->channel, &(Notice){NOTICE_READY}, root))
        return fail_errno("cannot reach the monitor");
    if (!receive_spec(state->channel, NOTICE_START, &message))
        return false;
    wire_command_spec(&wire, &command);
    state->command = &command;
    return wire_is_done(&wire) || fail("the command's specification is damaged");
}

static bool start_command(Init *init)
{
    Confinement *state = init->state;
    sigset_t handled = forwarded_signals();
    sigaddset(&handled, SIGCHLD);
    init->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    if (init->signals < 0)
        return fail_errno("cannot watch for signals");
    if (!await_command(state) || !attributes_prepare(state, &init->attributes))
        return false;
    /* What came before the command existed did not reach it, and must be passed on. */
    for (struct signalfd_siginfo early; read(init->signals, &early, sizeof early) > 0;)
        continue;

    int64_t timeout = state->command->timeout_ms;
    init->deadline = timeout == NO_LIMIT ? NO_LIMIT : clock_ms() + timeout;
    init->command = setup_fork(state);
    if (init->command == 0)
        exec_command(state);
    return init->command > 0 ? filters_install_if_deferred(state)
                             : fail_errno("cannot start the command");
}

int init_main(int channel)
{
    Confinement state = {.channel = channel,
                         .cgroup = -1,
                         .ruleset = -1,
                         .init = getpid(),
                         .network = -1,
                         .to_broker = -1};
    Init init = {&state};
    if (build_sandbox(&state) && start_command(&init)) {
        /* A reader sees the end of a stream only when every writer has let go of it. */
        fd_close_others((int[]){channel, init.signals, init.attributes.fd}, 3);
        for (int fd = 0; fd <= STDERR_FILENO; fd++)
            close(fd);
        wait_for_end(&init);
        end_everything(&init);
    } else {
        exec_report_failure(&state);
        notice_tell(channel, NOTICE_ENDED, 0);
    }
    setup_take_down(&state);
    _exit(0);
}
