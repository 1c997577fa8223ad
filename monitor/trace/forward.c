#include "monitor/trace/forward.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/buffer.h"
#include "monitor/supervise/loop.h"

enum { LONGEST_BACKLOG = 4 << 20 };

static Watch broker = {.fd = -1};
static Buffer backlog;
static bool has_begun;

static void flush(void *)
{
    ssize_t sent = send(broker.fd, backlog.data, backlog.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0)
        buffer_drop_front(&backlog, (size_t)sent);
    if ((sent < 0 && errno != EAGAIN) || !loop_want(&broker, backlog.length ? EPOLLOUT : 0))
        forward_finish();
}

void forward_begin(int line)
{
    broker = WATCH(line, flush, NULL);
    has_begun = true;
}

bool forward_has_begun(void)
{
    return has_begun;
}

bool forward_call(const struct seccomp_notif *notice)
{
    if (broker.fd < 0 || backlog.length > LONGEST_BACKLOG)
        return false;
    buffer_add(&backlog, notice, sizeof *notice);
    flush(NULL);
    return broker.fd >= 0;
}

void forward_finish(void)
{
    loop_close(&broker);
    buffer_free(&backlog);
}
