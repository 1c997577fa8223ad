#include "monitor/supervise/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/processes.h"
#include "base/warning.h"
#include "ipc/standby.h"
#include "monitor/plan/setgid.h"

/* How long after its own deadline an init that has been stopped is killed from here. */
enum { BACKSTOP_MS = GRACE_MS + 1000 };
/* How long output gets to reach its reader when the time is already up. */
enum { LAST_CHANCE_MS = 500 };
/* The same for one of cordon's own lines, while the loop has the command to serve. */
enum { RUNNING_PATIENCE_MS = 300 };
/* The same for all readers together after a signal to end, and for each of the last. */
enum { INTERRUPTED_PATIENCE_MS = 400, LEAST_PATIENCE_MS = 50 };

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
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT) {
        supervisor->interrupt = signal;
        supervisor->interrupted_ms = clock_ms();
        supervisor->is_out_of_patience |= supervisor->has_ended;
    }
    if (supervisor->has_ended)
        interrupt_note(signal);
    else if (signal != SIGWINCH || !supervisor->sandbox->spec.owns_terminal)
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
    /* A signal that the command has long outlived was meant for the command alone. */
    if (clock_ms() - supervisor->interrupted_ms > BACKSTOP_MS)
        supervisor->interrupt = 0;
    supervisor->interrupted_ms = clock_ms();
    interrupt_note(supervisor->interrupt);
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
    while (!supervisor->sandbox->has_own_pids &&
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
    AUTO_MESSAGE(message);
    Notice notice;
    if (!notice_receive(supervisor->channel.fd, &message, &notice)) {
        lose_init(supervisor);
    } else if (notice.kind == NOTICE_TRACING && message.fd >= 0 && supervisor->tracing_hook.call) {
        supervisor->tracing_hook.call(supervisor->tracing_hook.owner, fd_take(&message.fd));
    } else if (notice.kind == NOTICE_TRACING && supervisor->sandbox->needs.is_traced) {
        say("cannot trace the command, so refused paths will not be listed: %s", notice.text);
    } else if (notice.kind == NOTICE_LISTENER_REFUSED) {
        setgid_warn_of_listener(supervisor->sandbox);
    } else if (notice.kind == NOTICE_NAME_REFUSED) {
        warning("refused to create %s; with Landlock alone that holds for new names too",
                notice.text);
    } else if (notice.kind == NOTICE_CALL_INTERRUPTED) {
        warning("a signal interrupted a call that waited for the broker, and a program whose "
                "handler lacks SA_RESTART may have seen it fail with EINTR; namespaces avoid this");
    } else if (notice.kind == NOTICE_FAILED && !supervisor->outcome.error) {
        fail_with(notice.value, "%s", notice.text);
        outcome_from_error(&supervisor->outcome);
    } else if (notice.kind == NOTICE_BROKER_KILLED && !supervisor->outcome.error) {
        fail("the broker was killed by signal %d, so the calls that it makes for the command "
             "failed from then on",
             notice.value);
        outcome_from_error(&supervisor->outcome);
        supervisor->outcome.has_lost_broker = true;
    } else if (notice.kind == NOTICE_TIMED_OUT) {
        supervisor->cause = STATUS_TIMEOUT;
    } else if (notice.kind == NOTICE_STOPPED) {
        follow_stop(supervisor, notice.value);
    } else if (notice.kind == NOTICE_ENDED) {
        supervisor->outcome.cpu_ms = notice.cpu_ms;
        supervisor->outcome.tasks_left = notice.tasks_left;
        if (notice.peak_memory > supervisor->outcome.peak_memory)
            supervisor->outcome.peak_memory = notice.peak_memory;
        record_end(supervisor, notice.value);
    }
}

bool supervisor_open(Supervisor *supervisor)
{
    *supervisor = (Supervisor){
        .root = -1,
        .streams = {-1, -1, -1},
        .sockets = {-1, -1, -1, -1},
        .channel = WATCH(-1, on_message, supervisor),
        .backstop = WATCH(-1, on_backstop, supervisor),
    };
    terminal_open(&supervisor->terminal);

    struct sigaction hangup;
    sigset_t forwarded = forwarded_signals();
    supervisor->ignores_hangup =
        sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    if (supervisor->ignores_hangup)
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

bool supervisor_spawn(Supervisor *supervisor, const Backend *backend, HostSymptom *symptom)
{
    Spawn how = {ROLE_INIT, backend->namespaces, supervisor->streams,
                 .network = supervisor->network};
    bool adopts_orphans = !(backend->namespaces & CLONE_NEWPID);
    supervisor->started_ms = clock_ms();
    if (adopts_orphans && prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return fail_errno("cannot start the sandbox: prctl");
    pid_t init = standby_take(&how, &supervisor->channel.fd);
    if (!init)
        init = spawn(&how, &supervisor->channel.fd);
    if (init < 0 && backend->namespaces)
        *symptom = (HostSymptom){BARRIER_CLONE, errno};
    if (init < 0)
        return fail_errno("cannot start the sandbox");
    Process process = {.start_ticks = UINT64_MAX};
    if (adopts_orphans)
        process_read(AT_FDCWD, init, &process);
    supervisor->init = init;
    supervisor->init_start_ticks = process.start_ticks;
    return loop_want(&supervisor->channel, EPOLLIN);
}

static bool await_ready(Supervisor *supervisor, HostSymptom *symptom)
{
    for (;;) {
        AUTO_MESSAGE(message);
        Notice notice;
        if (!notice_receive(supervisor->channel.fd, &message, &notice))
            return errno == EPIPE ? fail("the sandbox ended while it was being set up")
                                  : fail_errno("cannot hear from the sandbox");
        if (notice.kind == NOTICE_FAILED) {
            *symptom = notice.symptom;
            return fail_with(notice.value, "%s", notice.text);
        }
        bool is_socket = notice.kind == NOTICE_SOCKET && (unsigned)notice.value < NETWORK_SOCKETS;
        int *place = is_socket ? &supervisor->sockets[notice.value] : &supervisor->root;
        if ((*place = fd_take(&message.fd)) < 0)
            return fail("cannot hear from the sandbox: %s", strerror(EMFILE));
        if (!is_socket)
            return true;
    }
}

bool supervisor_build(Supervisor *supervisor, const Sandbox *sandbox, int cgroup,
                      HostSymptom *symptom)
{
    AUTO_BUFFER body = {0};
    SandboxSpec spec = sandbox->spec;
    supervisor->sandbox = sandbox;
    wire_sandbox_spec(&WIRE_WRITING(&body), &spec);
    /* An init that has failed already says why. */
    return (channel_send(supervisor->channel.fd, NOTICE_BUILD, &body, cgroup, NO_DEADLINE) ||
            errno == EPIPE || fail_errno("cannot reach the sandbox")) &&
           await_ready(supervisor, symptom);
}

static bool start_clock(Supervisor *supervisor, int64_t timeout_ms)
{
    return timeout_ms == NO_LIMIT ||
           loop_set_timer(&supervisor->backstop, timeout_ms + BACKSTOP_MS);
}

void supervisor_release(Supervisor *supervisor, CommandSpec command)
{
    AUTO_BUFFER body = {0};
    wire_command_spec(&WIRE_WRITING(&body), &command);
    supervisor->started_ms = clock_ms();
    supervisor->is_released =
        start_clock(supervisor, command.timeout_ms) &&
        (channel_send(supervisor->channel.fd, NOTICE_START, &body, -1, NO_DEADLINE) ||
         errno == EPIPE || fail_errno("cannot release the command"));
    if (!supervisor->is_released)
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
    loop_want(&supervisor->channel, 0);
    if (!supervisor->sandbox->spec.owns_terminal)
        terminal_restore(&supervisor->terminal, supervisor->outcome.status != STATUS_EXITED);
}

/* Init may be busy with a large copy or removal, and the wait must not be deaf to signals. */
void supervisor_close(Supervisor *supervisor)
{
    char unread[256];
    loop_want(&supervisor->channel, 0);
    if (supervisor->init > 0 && shutdown(supervisor->channel.fd, SHUT_WR) == 0)
        while (interrupt_await(supervisor->channel.fd, POLLIN, NO_DEADLINE) &&
               read(supervisor->channel.fd, unread, sizeof unread) > 0)
            continue;
    loop_close(&supervisor->channel);
    reap_init(supervisor);
    if (!supervisor->has_ended)
        for (size_t i = 0; i < NETWORK_SOCKETS; i++)
            fd_close(&supervisor->sockets[i]);
}

void supervisor_kill(const Supervisor *supervisor)
{
    if (supervisor->init > 0)
        kill(supervisor->init, SIGKILL);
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

static int64_t patience_ms(const Supervisor *supervisor)
{
    int64_t timeout = supervisor->sandbox->grant->granted.timeout_ms;
    if (supervisor->interrupt)
        return MAX(supervisor->interrupted_ms + INTERRUPTED_PATIENCE_MS - clock_ms(),
                   LEAST_PATIENCE_MS);
    if (supervisor->cause != STATUS_RUNNING)
        return LAST_CHANCE_MS;
    return timeout == NO_LIMIT
               ? NO_LIMIT
               : MAX(timeout - (clock_ms() - supervisor->started_ms), LAST_CHANCE_MS);
}

void supervisor_linger(Supervisor *supervisor, bool (*is_busy)(const void *subject),
                       const void *subject)
{
    int64_t patience = patience_ms(supervisor);
    supervisor->is_out_of_patience = false;
    if (!is_busy(subject) ||
        (patience != NO_LIMIT && !loop_set_timer(&supervisor->backstop, patience)))
        return;
    while (is_busy(subject) && !supervisor->is_out_of_patience && loop_turn())
        continue;
    if (patience != NO_LIMIT && supervisor->backstop.fd < 0 &&
        supervisor->cause == STATUS_RUNNING && !supervisor->interrupt) {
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

bool supervisor_await_reader(Supervisor *supervisor, int fd)
{
    struct pollfd ready[] = {{fd, POLLOUT},
                             {supervisor->has_ended ? supervisor->signals.fd : -1, POLLIN}};
    for (;;) {
        int64_t patience = supervisor->has_ended ? patience_ms(supervisor) : RUNNING_PATIENCE_MS;
        int count = poll(ready, COUNT(ready), patience > INT32_MAX ? -1 : (int)patience);
        if (count <= 0 || ready[0].revents)
            return count != 0;
        on_signal(supervisor);
    }
}
