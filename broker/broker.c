#include "broker/broker.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/processes.h"
#include "broker/files.h"
#include "broker/held.h"
#include "broker/intake.h"
#include "broker/interruptions.h"
#include "broker/metadata.h"
#include "broker/not_root.h"
#include "broker/rewrite.h"
#include "broker/sockets.h"
#include "broker/system_v.h"
#include "broker/waiting.h"
#include "broker/way_out.h"
#include "ipc/notice.h"

enum { EVENT_CHILD = MOST_SOCKETS, EVENT_MONITOR };

static int handle(const Call *call, int number)
{
    static int (*const handlers[])(const Call *call, int number) = {
        not_root_handle, files_handle, sockets_handle, system_v_handle, metadata_change};
    if (files_glance(call, number) && !not_root_has_told_any())
        return CALL_CONTINUES;
    intake_shut_signal_out();
    int result = -ENOSYS;
    for (size_t i = 0; i < COUNT(handlers) && result == -ENOSYS; i++)
        result = handlers[i](call, number);
    return result;
}

static bool take_call(const Broker *broker)
{
    struct seccomp_notif trapped;
    if (broker->forwarded >= 0
            ? recv(broker->forwarded, &trapped, sizeof trapped, MSG_WAITALL) != sizeof trapped
            : !intake_receive(broker->listener, &trapped))
        return false;
    Call call = {broker->listener, trapped.id, (pid_t)trapped.pid};
    memcpy(call.arguments, trapped.data.args, sizeof call.arguments);
    const void *mark = arena_mark();
    int result = handle(&call, trapped.data.nr);
    const char *refused = held_take_first_refused();
    if (refused)
        notice_send(broker->channel, &(Notice){NOTICE_NAME_REFUSED, .text = refused}, -1);
    if (broker->forwarded < 0 && interruptions_are_suspected(call.id)) /* else the monitor tells */
        notice_tell(broker->channel, NOTICE_CALL_INTERRUPTED, 0);
    call_answer(&call, result);
    arena_release(mark);
    return true;
}

/* Goes on for as long as nothing but a call or SIGCHLD can need the broker. */
static void take_calls(const Broker *broker)
{
    while (take_call(broker) && broker->forwarded < 0 && !waiting_has_any() &&
           !socket_table_watches_any() && intake_let_signal_in())
        continue;
    intake_shut_signal_out();
}

/* Init sends SIGTERM to every process when it begins their grace period. */
static bool is_in_grace_period(int signals)
{
    static bool has_begun;
    for (struct signalfd_siginfo signal; read(signals, &signal, sizeof signal) > 0;)
        has_begun |= signal.ssi_signo == SIGTERM && (pid_t)signal.ssi_pid == getppid();
    return has_begun;
}

/* Returns whether the broker's work is over. Once the command has ended, ends are not asked for,
 * since its own is init's to reap, and waitid then fails when no child is left alive. */
static bool reap(const Broker *broker, int signals)
{
    static int ends = WEXITED;
    for (;;) {
        siginfo_t child = {0};
        bool has_grace = is_in_grace_period(signals);
        if (waitid(P_ALL, 0, &child, ends | WSTOPPED | WNOHANG | WNOWAIT | __WALL) < 0)
            return !ends;
        if (!ends && !has_grace) /* else they would see their calls fail, until init kills them */
            return processes_signal_own(SIGSTOP, 0), true;
        if (!child.si_pid)
            return false;
        if (rewrite_attend(&child))
            continue;
        bool has_stopped = child.si_code == CLD_STOPPED || child.si_code == CLD_TRAPPED;
        if (child.si_pid == broker->command && !has_stopped) {
            ends = 0;
            continue;
        }
        if (child.si_pid == broker->command)
            notice_tell(broker->channel, NOTICE_STOPPED, child.si_status);
        waitid(P_PID, (id_t)child.si_pid, &child,
               (has_stopped ? WSTOPPED : WEXITED) | WNOHANG | __WALL);
    }
}

static bool watch(int events, int fd, uint32_t event)
{
    return fd < 0 || epoll_ctl(events, EPOLL_CTL_ADD, fd,
                               &(struct epoll_event){EPOLLIN, {.u32 = event}}) == 0;
}

bool broker_serve(const Broker *broker)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGTERM);
    AUTO_FD signals = signalfd(-1, &wanted, SFD_NONBLOCK);
    int calls = broker->forwarded >= 0 ? broker->forwarded : broker->listener;
    AUTO_FD events = epoll_create1(0);
    if (signals < 0 || events < 0 || !watch(events, signals, EVENT_CHILD) ||
        !watch(events, broker->network, EVENT_MONITOR))
        return fail_errno("epoll");
    sockets_begin(broker->spec, events, broker->network);
    if (!intake_begin(broker->listener))
        return false;
    struct pollfd sources[] = {{calls, POLLIN}, {events, POLLIN}};
    for (;;) {
        struct epoll_event ready;
        if (TEMP_FAILURE_RETRY(poll(sources, COUNT(sources), waiting_attend())) < 0)
            return fail_errno("poll");
        if (sources[0].revents == POLLIN)
            take_calls(broker);
        else if (sources[0].revents & POLLHUP) /* no process is left to make one */
            sources[0].fd = -1;
        if (intake_take_signal() && reap(broker, signals))
            return true;
        if (!sources[1].revents || epoll_wait(events, &ready, 1, 0) < 1)
            continue;
        if (ready.data.u32 == EVENT_MONITOR)
            way_out_hear();
        else if (ready.data.u32 != EVENT_CHILD)
            sockets_attend(ready.data.u32);
        else if (reap(broker, signals))
            return true;
    }
}
