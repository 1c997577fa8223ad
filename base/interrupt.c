#include "base/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <sys/param.h>

#include "base/arena.h"
#include "base/clock.h"

enum { LOOK_MS = 20 };

static const int interrupting[] = {SIGINT, SIGTERM, SIGHUP};

static struct {
    void (*handler)(void *owner);
    void *owner;
    int64_t grace_ms, looked_ms, came_ms;
    int signal;
} state;

bool interrupt_block(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT(interrupting); i++) {
        struct sigaction action;
        if (sigaction(interrupting[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, interrupting[i]);
    }
    return sigprocmask(SIG_BLOCK, &set, NULL) == 0;
}

void interrupt_unblock(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void interrupt_handle(void (*handler)(void *owner), void *owner, int64_t grace_ms)
{
    state.handler = handler;
    state.owner = owner;
    state.grace_ms = grace_ms;
    state.signal = handler ? state.signal : 0;
    state.came_ms = clock_ms(); /* one that came earlier gets the whole grace too */
}

void interrupt_note(int signal)
{
    for (size_t i = 0; !state.signal && i < COUNT(interrupting); i++) {
        if (signal == interrupting[i]) {
            state.signal = signal;
            state.came_ms = clock_ms();
        }
    }
}

int interrupt_poll(void)
{
    if (!state.handler || clock_ms() - state.looked_ms < LOOK_MS)
        return state.signal;
    int cause = errno;
    sigset_t pending;
    state.looked_ms = clock_ms();
    sigpending(&pending);
    for (size_t i = 0; i < COUNT(interrupting); i++)
        if (sigismember(&pending, interrupting[i]))
            interrupt_note(interrupting[i]);
    if (state.signal && state.looked_ms - state.came_ms >= state.grace_ms) {
        void (*handler)(void *) = state.handler;
        state.handler = NULL;
        handler(state.owner);
    }
    errno = cause;
    return state.signal;
}

bool interrupt_await(int fd, short events, int64_t deadline_ms)
{
    for (;;) {
        int64_t left = deadline_ms == NO_DEADLINE ? -1 : MAX(deadline_ms - clock_ms(), 0);
        int64_t wait_ms = state.handler && (left < 0 || left > LOOK_MS) ? LOOK_MS : left;
        int count = poll(&(struct pollfd){fd, events, 0}, 1, (int)MIN(wait_ms, INT32_MAX));
        if (count > 0 || (count < 0 && errno != EINTR))
            return count > 0;
        if (left == 0)
            return errno = ETIMEDOUT, false;
        interrupt_poll();
    }
}
