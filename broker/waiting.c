#include "broker/waiting.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/fd.h"

enum { SOCKET_INTERVAL_MS = 25 }; /* for signals and time limits, since data wakes its waiter */

static Waiter waiters[1024];
static size_t count;

bool waiting_add(Waiter waiter)
{
    if (count == COUNT(waiters))
        return fd_close(&waiter.fd), false;
    waiters[count++] = waiter;
    return true;
}

bool waiting_has_any(void)
{
    return count;
}

static void try_again(Waiter *waiter, bool looks_for_signals)
{
    const Call *call = &waiter->call;
    const void *mark = arena_mark();
    int result = call_is_waiting(call) ? waiter->retry(waiter) : -ESRCH;
    arena_release(mark);
    if (result == CALL_IS_TAKEN && call_is_waiting(call) &&
        (!looks_for_signals || (result = call_interruption(call)) == CALL_IS_TAKEN))
        return;
    call_answer(call, result);
    fd_close(&waiter->fd);
    *waiter = waiters[--count];
}

/* Those with the same interval fall due together. */
static int64_t next_turn(const Waiter *waiter, int64_t now)
{
    return now - now % waiter->interval_ms + waiter->interval_ms;
}

int waiting_attend(void)
{
    int64_t now = count ? clock_ms() : 0, next = INT64_MAX;
    for (size_t i = count; i-- > 0;) {
        bool is_due = waiters[i].due_ms <= now;
        if (is_due)
            waiters[i].due_ms = next_turn(&waiters[i], now);
        next = MIN(next, waiters[i].due_ms);
        if (is_due)
            try_again(&waiters[i], true);
    }
    return count ? (int)(next - now) : -1;
}

static int retry_on_socket(const Waiter *waiter)
{
    Socket *socket = socket_with_inode(waiter->inode);
    return socket ? waiter->handler(&waiter->call, socket) : -EBADF;
}

int waiting_block(const Call *call, const Socket *socket, SocketHandler *handler, int limit)
{
    struct timeval time = {0};
    int64_t now = clock_ms();
    for (const Waiter *waiter = waiters; waiter < waiters + count; waiter++)
        if (waiter->call.id == call->id)
            return waiter->deadline_ms && now >= waiter->deadline_ms ? -EAGAIN : CALL_IS_TAKEN;
    if (fcntl(socket->copy, F_GETFL) & O_NONBLOCK)
        return -EAGAIN;
    getsockopt(socket->copy, SOL_SOCKET, limit, &time, &(socklen_t){sizeof time});
    int64_t patience_ms = time.tv_sec * 1000 + (time.tv_usec + 999) / 1000;
    Waiter waiter = {*call,
                     retry_on_socket,
                     SOCKET_INTERVAL_MS,
                     .fd = -1,
                     .inode = socket->inode,
                     handler,
                     .deadline_ms = patience_ms ? now + patience_ms : 0};
    waiter.due_ms = next_turn(&waiter, now);
    return waiting_add(waiter) ? CALL_IS_TAKEN : -ENOBUFS;
}

void waiting_wake(const Socket *socket)
{
    for (size_t i = count; i-- > 0;)
        if (waiters[i].inode == socket->inode)
            try_again(&waiters[i], false);
}
