#include "monitor/supervise/supervisor.h"

#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/processes.h"
#include "ipc/init_messages.h"

/* How long after its own deadline an init that has been stopped is killed from here. */
enum { BACKSTOP_MS = GRACE_MS + 1000 };
/* How long output gets to reach its reader when the time is already up. */
enum { LAST_CHANCE_MS = 500 };

static void tell_terminal_hook(const Supervisor *supervisor, int signal)
{
    if (supervisor->terminal_hook.call)
        supervisor->terminal_hook.call(supervisor->terminal_hook.owner, signal);
}

static void on_signal(void *owner)
{
    Supervisor *supervisor = owner;
    struct signalfd_siginfo info;
    if (read(supervisor->signals.fd, &info, sizeof info) != sizeof info)
        return;
    int signal = (int)info.ssi_signo;
    if (signal == SIGTSTP || signal == SIGCONT)
        supervisor->wants_suspending = signal == SIGTSTP;
    if (signal == SIGWINCH || signal == SIGCONT)
        tell_terminal_hook(supervisor, signal);
    if (supervisor->has_ended)
        supervisor->is_out_of_patience |=
            signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
    else if (signal != SIGWINCH || !supervisor->options.owns_terminal)
        notice_tell(supervisor->channel.fd, NOTICE_SIGNAL, signal);
}

static void on_backstop(void *owner)
{
    Supervisor *supervisor = owner;
    loop_close(&supervisor->backstop);
    supervisor->is_out_of_patience = supervisor->has_ended;
    if (supervisor->has_ended)
        return;
    if (supervisor->cause == STATUS_RUNNING)
        supervisor->cause = STATUS_TIMEOUT;
    kill(supervisor->init, SIGKILL); /* an unreaped child, so the pid is still its own */
}

static void record_end(Supervisor *supervisor, int wait_status)
{
    Outcome *outcome = &supervisor->outcome;
    supervisor->has_ended = true;
    outcome->duration_ms = clock_ms() - supervisor->started_ms;
    if (outcome->error)
        return;
    outcome->signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    outcome->status = outcome->signal ? STATUS_SIGNALED : STATUS_EXITED;
    outcome->exit_status =
        outcome->signal ? EXIT_SIGNAL_BASE + outcome->signal : WEXITSTATUS(wait_status);
    if (supervisor->cause != STATUS_RUNNING)
        outcome->status = supervisor->cause;
    if (supervisor->cause == STATUS_TIMEOUT)
        outcome->exit_status = EXIT_TIMEOUT;
}

static void reap_init(Supervisor *supervisor)
{
    if (supervisor->init > 0)
        TEMP_FAILURE_RETRY(waitpid(supervisor->init, NULL, __WALL));
    supervisor->init = 0;
}

/* Without a PID namespace, the orphans of an init that was killed come to this one. */
static void lose_init(Supervisor *supervisor)
{
    kill(supervisor->init, SIGKILL);
    reap_init(supervisor);
    while (supervisor->sandbox->backend != BACKEND_NAMESPACES &&
           processes_signal_own(SIGKILL, supervisor->init_start_ticks) > 0 &&
           waitpid(-1, NULL, __WALL) > 0)
        continue;
    record_end(supervisor, SIGKILL);
}

/* cordon stops with the command, so that the caller's shell sees the job stop. */
static void follow_stop(Supervisor *supervisor, int signal)
{
    bool is_job_control = supervisor->terminal.fd >= 0 && signal != SIGTTIN && signal != SIGTTOU;
    if (!supervisor->wants_suspending && !is_job_control)
        return;
    tell_terminal_hook(supervisor, SIGTSTP);
    terminal_suspend(&supervisor->terminal);
    tell_terminal_hook(supervisor, SIGCONT);
    /* With no shell to come back from, the kernel ignores the stop. */
    sigset_t pending;
    if (signal == SIGTSTP && sigpending(&pending) == 0 && !sigismember(&pending, SIGCONT))
        notice_tell(supervisor->channel.fd, NOTICE_SIGNAL, SIGCONT);
}

static void on_message(void *owner)
{
    Supervisor *supervisor = owner;
    Notice message;
    AUTO_FD carried = -1;
    if (!notice_receive(supervisor->channel.fd, &message, &carried)) {
        lose_init(supervisor);
    } else if (message.kind == NOTICE_TRACING && carried >= 0 && supervisor->tracing_hook.call) {
        supervisor->tracing_hook.call(supervisor->tracing_hook.owner, fd_take(&carried));
    } else if (message.kind == NOTICE_TRACING) {
        say("cannot trace the command, so refused paths will not be listed: %s", message.text);
    } else if (message.kind == NOTICE_FAILED && !supervisor->outcome.error) {
        fail_with(message.value, "%s", message.text);
        outcome_from_error(&supervisor->outcome);
    } else if (message.kind == NOTICE_TIMED_OUT) {
        supervisor->cause = STATUS_TIMEOUT;
    } else if (message.kind == NOTICE_STOPPED) {
        follow_stop(supervisor, message.value);
    } else if (message.kind == NOTICE_ENDED) {
        supervisor->outcome.cpu_ms = message.cpu_ms;
        supervisor->outcome.tasks_left = message.tasks_left;
        if (message.peak_memory > supervisor->outcome.peak_memory)
            supervisor->outcome.peak_memory = message.peak_memory;
        record_end(supervisor, message.value);
    }
}

bool supervisor_open(Supervisor *supervisor, Sandbox *sandbox)
{
    *supervisor = (Supervisor){
        .sandbox = sandbox,
        .root = -1,
        .options.streams = {-1, -1, -1},
        .channel = WATCH(-1, on_message, supervisor),
        .backstop = WATCH(-1, on_backstop, supervisor),
    };
    terminal_open(&supervisor->terminal);
    supervisor->options.shares_terminal = supervisor->terminal.fd >= 0;

    struct sigaction hangup;
    sigset_t forwarded = init_forwarded_signals();
    supervisor->options.ignores_hangup =
        sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    if (supervisor->options.ignores_hangup)
        sigdelset(&forwarded, SIGHUP);
    supervisor->signals =
        WATCH(signalfd(-1, &forwarded, SFD_CLOEXEC | SFD_NONBLOCK), on_signal, supervisor);
    /* An inherited, ignored SIGCHLD would make children vanish without a status. */
    if (supervisor->signals.fd < 0 || sigprocmask(SIG_BLOCK, &forwarded, NULL) < 0 ||
        signal(SIGCHLD, SIG_DFL) == SIG_ERR || signal(SIGPIPE, SIG_IGN) == SIG_ERR ||
        signal(SIGXFSZ, SIG_IGN) == SIG_ERR)
        return fail_errno("cannot take over signals");
    return loop_open() && loop_want(&supervisor->signals, EPOLLIN);
}

static pid_t spawn(const Sandbox *sandbox)
{
    if (sandbox->backend != BACKEND_NAMESPACES)
        return prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ? -1 : fork();
    unsigned long flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID;
    return (pid_t)syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, NULL);
}

static bool await_ready(Supervisor *supervisor, bool *host_refused)
{
    Notice message;
    if (!notice_receive(supervisor->channel.fd, &message, &supervisor->root))
        return errno == EPIPE ? fail("the sandbox ended while it was being set up")
                              : fail_errno("cannot hear from the sandbox");
    *host_refused = message.kind == NOTICE_HOST_REFUSED;
    return message.kind == NOTICE_READY || fail_with(message.value, "%s", message.text);
}

static bool start_clock(Supervisor *supervisor)
{
    int64_t timeout = supervisor->sandbox->grant->granted.timeout_ms;
    return timeout == NO_LIMIT || loop_set_timer(&supervisor->backstop, timeout + BACKSTOP_MS);
}

bool supervisor_start(Supervisor *supervisor, bool *host_refused)
{
    Sandbox *sandbox = supervisor->sandbox;
    int ends[2];
    *host_refused = false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno("cannot open a channel to the sandbox");
    supervisor->started_ms = clock_ms();
    supervisor->channel.fd = ends[0];
    sandbox->channel = ends[1];
    bool is_set = loop_want(&supervisor->channel, EPOLLIN);
    supervisor->init = is_set ? spawn(sandbox) : -1;
    if (supervisor->init == 0) {
        close(supervisor->channel.fd);
        init_run(sandbox, &supervisor->options);
    }
    fd_close(&sandbox->channel);
    if (is_set && supervisor->init < 0) {
        *host_refused =
            sandbox->backend == BACKEND_NAMESPACES && errno != EAGAIN && errno != ENOMEM;
        fail_errno("cannot start the sandbox: clone");
    }
    Process init = {.start_ticks = UINT64_MAX};
    if (sandbox->backend != BACKEND_NAMESPACES)
        process_read(AT_FDCWD, supervisor->init, &init);
    supervisor->init_start_ticks = init.start_ticks;
    if (supervisor->init > 0 && await_ready(supervisor, host_refused))
        return true;
    loop_close(&supervisor->channel);
    reap_init(supervisor);
    return false;
}

void supervisor_release(Supervisor *supervisor)
{
    supervisor->started_ms = clock_ms();
    if (!start_clock(supervisor) || !(notice_tell(supervisor->channel.fd, NOTICE_RELEASE, 0) ||
                                      fail_errno("cannot release the command")))
        supervisor_abort(supervisor);
}

void supervisor_abort(Supervisor *supervisor)
{
    outcome_from_error(&supervisor->outcome);
    shutdown(supervisor->channel.fd, SHUT_WR);
}

void supervisor_wait(Supervisor *supervisor)
{
    while (!supervisor->has_ended) {
        if (!loop_turn()) {
            supervisor_abort(supervisor);
            lose_init(supervisor);
        }
    }
    loop_close(&supervisor->backstop);
    loop_close(&supervisor->channel);
    reap_init(supervisor);
    if (!supervisor->options.owns_terminal)
        terminal_restore(&supervisor->terminal, supervisor->outcome.status != STATUS_EXITED);
}

void supervisor_stop(Supervisor *supervisor, Status cause)
{
    bool is_limit = cause == STATUS_MEMORY || cause == STATUS_PIDS;
    if (supervisor->has_ended || (supervisor->cause != STATUS_RUNNING && !is_limit))
        return;
    if (supervisor->cause == STATUS_RUNNING)
        supervisor->cause = cause;
    notice_tell(supervisor->channel.fd, is_limit ? NOTICE_KILL : NOTICE_TERMINATE, 0);
    loop_set_timer(&supervisor->backstop, BACKSTOP_MS);
}

void supervisor_linger(Supervisor *supervisor, bool (*is_busy)(const void *subject),
                       const void *subject)
{
    int64_t timeout = supervisor->sandbox->grant->granted.timeout_ms;
    int64_t left =
        supervisor->cause != STATUS_RUNNING ? 0 : timeout - (clock_ms() - supervisor->started_ms);
    bool has_deadline = timeout != NO_LIMIT || supervisor->cause != STATUS_RUNNING;
    supervisor->is_out_of_patience = false;
    if (!is_busy(subject) ||
        (has_deadline &&
         !loop_set_timer(&supervisor->backstop, left > LAST_CHANCE_MS ? left : LAST_CHANCE_MS)))
        return;
    while (is_busy(subject) && !supervisor->is_out_of_patience && loop_turn())
        continue;
    if (has_deadline && supervisor->backstop.fd < 0 && supervisor->cause == STATUS_RUNNING) {
        supervisor->outcome.status = supervisor->cause = STATUS_TIMEOUT;
        supervisor->outcome.exit_status = EXIT_TIMEOUT;
    }
    loop_close(&supervisor->backstop);
}

static bool is_sink_busy(const void *sink)
{
    return sink_is_busy(sink);
}

void supervisor_flush(Supervisor *supervisor, Sink *sink)
{
    supervisor_linger(supervisor, is_sink_busy, sink);
    sink_close(sink, sink_is_busy(sink) ? ETIMEDOUT : 0);
}
