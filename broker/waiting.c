#include "broker/waiting.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/fd.h"

enum {
    MOST_WAITING = 1024,
    TICK_NS = 25000000,
};

typedef struct {
    Call call;
    ino_t inode;
    SocketHandler *handler;
    int64_t deadline_ms; /* 0 for none */
} Waiter;

static Waiter waiters[MOST_WAITING];
static size_t count;
static int events, timer = -1;
static uint32_t tick_event;

void waiting_begin(int broker_events, uint32_t event)
{
    events = broker_events;
    tick_event = event;
}

static bool start_ticking(void)
{
    static const struct itimerspec ticks = {{0, TICK_NS}, {0, TICK_NS}};
    if (timer >= 0)
        return true;
    timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
    if (timer < 0 || timerfd_settime(timer, 0, &ticks, NULL) < 0 ||
        epoll_ctl(events, EPOLL_CTL_ADD, timer,
                  &(struct epoll_event){EPOLLIN, {.u32 = tick_event}}) < 0)
        fd_close(&timer);
    return timer >= 0;
}

int waiting_block(const Call *call, const Socket *socket, SocketHandler *handler, int limit)
{
    struct timeval time = {0};
    for (const Waiter *waiter = waiters; waiter < waiters + count; waiter++)
        if (waiter->call.id == call->id)
            return waiter->deadline_ms && clock_ms() >= waiter->deadline_ms ? -EAGAIN
                                                                            : CALL_IS_TAKEN;
    if (fcntl(socket->copy, F_GETFL) & O_NONBLOCK)
        return -EAGAIN;
    if (count == MOST_WAITING || !start_ticking())
        return -ENOBUFS;
    getsockopt(socket->copy, SOL_SOCKET, limit, &time, &(socklen_t){sizeof time});
    int64_t patience_ms = time.tv_sec * 1000 + (time.tv_usec + 999) / 1000;
    waiters[count++] =
        (Waiter){*call, socket->inode, handler, patience_ms ? clock_ms() + patience_ms : 0};
    return CALL_IS_TAKEN;
}

/* Those on one socket, or with 0 all of them. */
static void try_again(ino_t inode)
{
    for (size_t i = count; i-- > 0;) {
        Waiter *waiter = &waiters[i];
        if (inode && waiter->inode != inode)
            continue;
        Socket *socket = socket_with_inode(waiter->inode);
        const void *mark = arena_mark();
        int result = socket && call_is_waiting(&waiter->call)
                         ? waiter->handler(&waiter->call, socket)
                         : -EBADF;
        arena_release(mark);
        if (result == CALL_IS_TAKEN && !inode)
            result = call_interruption(&waiter->call);
        if (result == CALL_IS_TAKEN)
            continue;
        call_answer(&waiter->call, result);
        *waiter = waiters[--count];
    }
}

void waiting_wake(const Socket *socket)
{
    try_again(socket->inode);
}

void waiting_tick(void)
{
    uint64_t ticks;
    if (read(timer, &ticks, sizeof ticks) > 0)
        try_again(0);
    if (!count)
        fd_close(&timer);
}
