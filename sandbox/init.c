#include "sandbox/init.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/arguments.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/processes.h"
#include "ipc/init_messages.h"
#include "monitor/supervise/loop.h"
#include "sandbox/exec.h"
#include "sandbox/host_rules.h"
#include "sandbox/socket_factory.h"

typedef struct {
    Sandbox *sandbox;
    const InitOptions *options;
    int signals;
    pid_t command;
    int status;
    bool command_ended, is_terminating;
    int64_t deadline;
    sigset_t sent_to_job; /* signals that reached the whole job, and so the command too */
} Init;

sigset_t init_forwarded_signals(void)
{
    static const int forwarded[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                    SIGUSR2, SIGALRM, SIGWINCH, SIGTSTP, SIGCONT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT(forwarded); i++)
        sigaddset(&set, forwarded[i]);
    return set;
}

static void signal_all(const Init *init, int signal)
{
    if (init->sandbox->backend == BACKEND_NAMESPACES || init->sandbox->signals_stay_inside)
        kill(-1, signal); /* reaches no further than the PID namespace or the Landlock domain */
    else
        processes_signal_own(signal, 0);
}

static void reap(Init *init)
{
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
        if (child == init->command && WIFSTOPPED(status)) {
            notice_tell(init->sandbox->channel, NOTICE_STOPPED, WSTOPSIG(status));
        } else if (child == init->command) {
            init->status = status;
            init->command_ended = true;
        }
    }
}

static void read_signals(Init *init)
{
    struct signalfd_siginfo info;
    while (read(init->signals, &info, sizeof info) == sizeof info) {
        bool from_outside = info.ssi_pid == 0 || init->sandbox->backend != BACKEND_NAMESPACES;
        if (info.ssi_signo != SIGCHLD && init->options->shares_terminal && from_outside &&
            getpgid(init->command) == getpgid(0))
            sigaddset(&init->sent_to_job, (int)info.ssi_signo);
    }
    reap(init);
}

/* The kernel signals a process group newest first, so a signal for the whole job is here before
 * the supervisor can pass on its own copy. */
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
    Notice message;
    if (!notice_receive(init->sandbox->channel, &message, NULL))
        return false;
    if (message.kind == NOTICE_SIGNAL)
        forward(init, message.value);
    if (message.kind == NOTICE_TERMINATE)
        terminate(init);
    return message.kind != NOTICE_KILL;
}

/* The clock is kept here, where a suspended or stalled supervisor cannot stop it. After SIGTERM
 * every process gets the grace period, not only the command. */
static void wait_for_end(Init *init)
{
    while (!init->command_ended || (init->is_terminating && has_children())) {
        struct pollfd ready[] = {{init->signals, POLLIN},
                                 {init->sandbox->channel, POLLIN},
                                 {init->sandbox->socket_factory, POLLIN}};
        int64_t left = init->deadline - clock_ms();
        if (left <= 0 && init->is_terminating)
            return;
        if (left <= 0) {
            terminate(init);
            notice_tell(init->sandbox->channel, NOTICE_TIMED_OUT, 0);
            continue;
        }
        if (poll(ready, COUNT(ready), init->deadline == NO_LIMIT ? -1 : (int)MIN(left, INT_MAX)) <
                0 &&
            errno != EINTR)
            return;
        if (ready[2].revents && !socket_factory_serve(init->sandbox->socket_factory))
            fd_close(&init->sandbox->socket_factory);
        if (ready[0].revents)
            read_signals(init);
        if (ready[1].revents && !obey(init))
            return;
    }
}

/* A shell that cannot fork exits at once, before the supervisor's watch has looked. */
static int64_t count_tasks_left(const Init *init)
{
    AUTO_BUFFER found = {0};
    int64_t tasks = 0;
    if (init->status == 0 || init->sandbox->grant->granted.pids == NO_LIMIT)
        return 0;
    size_t count = processes_below(AT_FDCWD, getpid(), &found);
    for (size_t i = 0; i < count; i++)
        tasks += ((const Process *)(const void *)found.data)[i].threads;
    return tasks;
}

/* The supervisor reads what was left in the scratch folder, and then hangs up; or it has died. */
static void tidy_up_after_supervisor(const Sandbox *sandbox)
{
    if (sandbox->backend != BACKEND_LANDLOCK)
        return;
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = sandbox->channel}, 1, -1));
    host_rules_remove_scratch(sandbox);
}

static _Noreturn void end_everything(Init *init)
{
    int64_t tasks_left = count_tasks_left(init);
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
    notice_send(init->sandbox->channel, &ended, -1);
    tidy_up_after_supervisor(init->sandbox);
    _exit(0);
}

static bool take_position(Init *init)
{
    const InitOptions *options = init->options;
    uint64_t every_signal = UINT64_MAX; /* libc would leave out the two that it reserves */
    arguments_erase();                  /* they hold the operator's options */
    prctl(PR_SET_NAME, "sandbox-init");
    /* The channel closing is what tells of the supervisor's death. This covers a stopped PID 1. */
    if (init->sandbox->backend == BACKEND_NAMESPACES ? prctl(PR_SET_PDEATHSIG, SIGKILL)
                                                     : prctl(PR_SET_CHILD_SUBREAPER, 1))
        return fail_errno("cannot tie the sandbox to cordon");
    if (!options->shares_terminal && setsid() < 0)
        return fail_errno("cannot start a session");
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (options->streams[fd] >= 0 && dup2(options->streams[fd], fd) < 0)
            return fail_errno("cannot connect the command's streams");
    if (options->owns_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
        return fail_errno("cannot give the command its terminal");
    return syscall(SYS_rt_sigprocmask, SIG_BLOCK, &every_signal, NULL, sizeof every_signal) == 0 ||
           fail_errno("cannot block signals");
}

static bool await_release(const Init *init)
{
    int channel = init->sandbox->channel;
    Notice message = {.kind = NOTICE_READY};
    AUTO_FD root = init->options->sends_root ? open("/", O_PATH | O_CLOEXEC) : -1;
    if (init->options->sends_root && root < 0)
        return fail_errno("cannot open the sandbox's root");
    if (!notice_send(channel, &message, root))
        return fail_errno("cannot reach the supervisor");
    struct pollfd ready[] = {{channel, POLLIN}, {init->sandbox->socket_factory, POLLIN}};
    while (!ready[0].revents)
        if (TEMP_FAILURE_RETRY(poll(ready, COUNT(ready), -1)) < 0 ||
            (!ready[0].revents && !socket_factory_serve(ready[1].fd)))
            return fail_errno("cannot make sockets for the supervisor");
    if (!notice_receive(channel, &message, NULL))
        return fail_errno("cannot hear from the supervisor");
    return message.kind == NOTICE_RELEASE || fail("the supervisor did not release the command");
}

static bool start_command(Init *init)
{
    Sandbox *sandbox = init->sandbox;
    int64_t timeout = sandbox->grant->granted.timeout_ms;
    sigset_t handled = init_forwarded_signals();
    sigaddset(&handled, SIGCHLD);
    init->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    if (init->signals < 0)
        return fail_errno("cannot watch for signals");
    if (!await_release(init))
        return false;
    /* What came before the command existed did not reach it, and must be passed on. */
    for (struct signalfd_siginfo early; read(init->signals, &early, sizeof early) > 0;)
        continue;

    init->deadline = timeout == NO_LIMIT ? NO_LIMIT : clock_ms() + timeout;
    /* Copying this process only to replace it would be a twentieth of the launch. The child has
     * its own descriptors and credentials, and leaves nothing in memory that is read here. */
    pid_t command = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (command == 0)
        exec_command(sandbox, init->options); // NOLINT(clang-analyzer-unix.Vfork)
    init->command = command;
    return init->command > 0 || fail_errno("cannot start the command");
}

_Noreturn void init_run(Sandbox *sandbox, const InitOptions *options)
{
    Init init = {.sandbox = sandbox, .options = options};

    if (!take_position(&init) || !confine_sandbox(sandbox) || !start_command(&init)) {
        host_rules_remove_scratch(sandbox);
        notice_tell_error(sandbox->channel,
                          sandbox->host_refused ? NOTICE_HOST_REFUSED : NOTICE_FAILED);
        _exit(error_exit_status());
    }
    /* A reader sees the end of a stream only when every writer has let go of it. */
    fd_close_others((int[]){sandbox->channel, sandbox->socket_factory, init.signals}, 3);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    wait_for_end(&init);
    end_everything(&init);
}
