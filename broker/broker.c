#include "broker/broker.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "broker/fifos.h"
#include "broker/files.h"
#include "broker/held.h"
#include "broker/interruptions.h"
#include "broker/metadata.h"
#include "broker/not_root.h"
#include "broker/rewrite.h"
#include "broker/sockets.h"
#include "broker/system_v.h"
#include "ipc/notice.h"

/* Newer than some headers. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, uint64_t)
enum { WAKE_ON_SAME_CPU = 1 };

enum { EVENT_CHILD = SOCKETS_EVENTS, EVENT_MONITOR };

static int handle(const Call *call, int number)
{
    static int (*const handlers[])(const Call *call, int number) = {
        not_root_handle, files_handle, sockets_handle, system_v_handle, metadata_change};
    int result = -ENOSYS;
    for (size_t i = 0; i < COUNT(handlers) && result == -ENOSYS; i++)
        result = handlers[i](call, number);
    return result;
}

static void take_call(const Broker *broker)
{
    struct seccomp_notif trapped = {0};
    if (broker->forwarded >= 0
            ? recv(broker->forwarded, &trapped, sizeof trapped, MSG_WAITALL) != sizeof trapped
            : ioctl(broker->listener, SECCOMP_IOCTL_NOTIF_RECV, &trapped) < 0)
        return; /* a signal has withdrawn it */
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
}

/* Returns whether the command has ended. */
static bool reap(const Broker *broker, int signals)
{
    for (struct signalfd_siginfo signal; read(signals, &signal, sizeof signal) > 0;)
        continue;
    for (;;) {
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) < 0 ||
            !child.si_pid)
            return false;
        if (rewrite_attend(&child))
            continue;
        bool has_stopped = child.si_code == CLD_STOPPED || child.si_code == CLD_TRAPPED;
        if (child.si_pid == broker->command && !has_stopped)
            return true;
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
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    AUTO_FD signals = signalfd(-1, &children, SFD_NONBLOCK);
    int calls = broker->forwarded >= 0 ? broker->forwarded : broker->listener;
    AUTO_FD events = epoll_create1(0);
    if (signals < 0 || events < 0 || !watch(events, signals, EVENT_CHILD) ||
        !watch(events, broker->network, EVENT_MONITOR))
        return fail_errno("epoll");
    sockets_begin(broker->spec, events, broker->network);
    /* That halves the cost of a call, but only for one who waits on the listener itself. */
    ioctl(broker->listener, SET_LISTENER_FLAGS, WAKE_ON_SAME_CPU);
    struct pollfd sources[] = {{calls, POLLIN}, {events, POLLIN}};
    for (;;) {
        struct epoll_event ready;
        if (TEMP_FAILURE_RETRY(poll(sources, COUNT(sources), fifos_attend())) < 0)
            return fail_errno("poll");
        if (sources[0].revents == POLLIN)
            take_call(broker);
        else if (sources[0].revents & POLLHUP) /* no process is left to make one */
            sources[0].fd = -1;
        if (!sources[1].revents || epoll_wait(events, &ready, 1, 0) < 1)
            continue;
        if (ready.data.u32 == EVENT_MONITOR)
            sockets_hear_monitor();
        else if (ready.data.u32 != EVENT_CHILD)
            sockets_attend(ready.data.u32);
        else if (reap(broker, signals))
            return true;
    }
}
