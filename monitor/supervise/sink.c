#include "monitor/supervise/sink.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "base/text.h"

static ssize_t write_some(const Sink *sink, const char *bytes, size_t length)
{
    struct pollfd ready = {.fd = sink->watch.fd, .events = POLLOUT};
    if (sink->mode == SINK_SOCKET)
        return send(ready.fd, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sink->mode == SINK_DIRECT)
        return write(ready.fd, bytes, length);
    if (poll(&ready, 1, 0) > 0)
        return write(ready.fd, bytes, MIN(length, PIPE_BUF));
    errno = EAGAIN;
    return -1;
}

/* Returns how much was taken. */
static size_t push(Sink *sink, const char *bytes, size_t length)
{
    size_t done = 0;
    while (done < length) {
        ssize_t written = write_some(sink, bytes + done, length - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN && loop_want(&sink->watch, EPOLLOUT)) {
            break;
        } else if (errno != EINTR) {
            sink_close(sink, errno);
            break;
        }
    }
    return done;
}

static void on_writable(void *owner)
{
    Sink *sink = owner;
    size_t done = push(sink, sink->pending.data + sink->sent, sink->pending.length - sink->sent);
    sink->sent = sink->error ? 0 : sink->sent + done;
    if (sink_is_busy(sink))
        return;
    buffer_truncate(&sink->pending, sink->sent = 0);
    loop_want(&sink->watch, 0);
    if (sink->on_idle)
        sink->on_idle(sink->owner);
}

void sink_open(Sink *sink, int fd, void (*on_idle)(void *owner), void *owner)
{
    struct stat info = {0};
    *sink = (Sink){.watch = WATCH(-1, on_writable, sink), .on_idle = on_idle, .owner = owner};
    fstat(fd, &info);
    sink->mode = S_ISSOCK(info.st_mode) ? SINK_SOCKET : SINK_DIRECT;
    int flags = fcntl(fd, F_GETFL);
    if ((S_ISFIFO(info.st_mode) || isatty(fd)) && !(flags & O_NONBLOCK) &&
        (flags & O_ACCMODE) != O_RDONLY) {
        /* Opened anew it has flags of its own. That fails if another user made it. */
        sink->watch.fd =
            open(text_format("/proc/self/fd/%d", fd), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        sink->mode = sink->watch.fd < 0 ? SINK_POLLED : SINK_DIRECT;
    }
    if (sink->watch.fd < 0)
        sink->watch.fd = fcntl(fd, F_DUPFD_CLOEXEC, 3);
    sink->error = sink->watch.fd < 0 ? errno : 0;
}

void sink_write(Sink *sink, const char *bytes, size_t length)
{
    size_t done = sink->error || sink_is_busy(sink) ? 0 : push(sink, bytes, length);
    if (!sink->error && done < length)
        buffer_add(&sink->pending, bytes + done, length - done);
}

bool sink_is_busy(const Sink *sink)
{
    return sink->sent < sink->pending.length;
}

void sink_close(Sink *sink, int error)
{
    sink->error = sink->error ? sink->error : error;
    sink->sent = 0;
    buffer_free(&sink->pending);
    loop_close(&sink->watch);
}
