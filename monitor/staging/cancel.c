#include "monitor/staging/cancel.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>

#include "base/error.h"
#include "base/interrupt.h"

enum { PAUSE_MS = 5 };

static volatile sig_atomic_t is_cancelled;

void commit_cancel(void)
{
    is_cancelled = true;
}

bool commit_may_go_on(void)
{
    interrupt_poll();
    if (!is_cancelled)
        return true;
    errno = ECANCELED;
    return fail("cordon was interrupted, and the changes stay staged");
}

bool commit_may_wait(void)
{
    poll(NULL, 0, PAUSE_MS);
    return commit_may_go_on();
}
