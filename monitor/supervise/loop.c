#include "monitor/supervise/loop.h"

#include <errno.h>
#include <sys/timerfd.h>

#include "base/error.h"
#include "base/fd.h"

static int poller = -1;

bool loop_open(void)
{
    fd_close(&poller);
    poller = epoll_create1(EPOLL_CLOEXEC);
    return poller >= 0 || fail_errno("cannot start the event loop");
}

bool loop_want(Watch *watch, uint32_t events)
{
    if (events == watch->events || watch->fd < 0)
        return watch->fd >= 0 || !events;
    int change = !watch->events ? EPOLL_CTL_ADD : events ? EPOLL_CTL_MOD : EPOLL_CTL_DEL;
    if (epoll_ctl(poller, change, watch->fd, &(struct epoll_event){events, {.ptr = watch}}) < 0)
        return fail_errno("cannot watch a descriptor");
    watch->events = events;
    return true;
}

void loop_close(Watch *watch)
{
    loop_want(watch, 0);
    watch->events = 0;
    fd_close(&watch->fd);
}

bool loop_turn(void)
{
    struct epoll_event event;
    if (epoll_wait(poller, &event, 1, -1) < 0)
        return errno == EINTR || fail_errno("cannot wait for events");
    const Watch *watch = event.data.ptr;
    watch->on_ready(watch->owner);
    return true;
}

int loop_descriptor(void)
{
    return poller;
}

bool loop_set_timer(Watch *timer, int64_t milliseconds)
{
    /* The extra nanosecond keeps a wait of zero from meaning never. */
    struct itimerspec when = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000000 + 1}};
    if (timer->fd < 0)
        timer->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (timer->fd < 0 || timerfd_settime(timer->fd, 0, &when, NULL) < 0)
        return fail_errno("cannot set a timer");
    return loop_want(timer, EPOLLIN);
}
