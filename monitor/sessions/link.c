#include "monitor/sessions/link.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/warning.h"
#include "monitor/supervise/loop.h"
#include "policy/keys/table.h"

enum { OPENING_PATIENCE_MS = 10000, PATIENCE_MS = 1000 };

static struct {
    Watch watch;
    Attempts *denied;
    Traffic *traffic;
    bool is_open, is_done;
} line;

int link_socket(const Session *session, bool is_holder)
{
    AUTO_FD scratch = open(path_join(session->path, SESSION_SCRATCH), O_PATH | O_CLOEXEC);
    AUTO_FD fd = scratch < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    union {
        struct sockaddr_un named;
        struct sockaddr any;
    } address = {{AF_UNIX}};
    snprintf(address.named.sun_path, sizeof address.named.sun_path, "/proc/self/fd/%d/link",
             scratch);
    if (fd < 0 || (is_holder ? bind(fd, &address.any, sizeof address) < 0 || listen(fd, SOMAXCONN)
                             : connect(fd, &address.any, sizeof address) < 0))
        return -1;
    return fd_take(&fd);
}

static void take(uint32_t kind, const LinkNote *note)
{
    const Key *key = key_named(note->key);
    if (kind == LINK_REFUSAL && line.denied)
        attempts_add(line.denied,
                     (Attempt){"connect", note->target, note->text, key ? key->name : NULL,
                               *note->remedy ? note->remedy : NULL});
    if (kind == LINK_CONNECTION)
        traffic_add(line.traffic, note->target, note->port, note->sent, note->received);
    const void *mark = arena_mark();
    if (kind == LINK_WARNING)
        warning("%s", note->text);
    else if (note->is_uncertain)
        warning("a %s that is listed for this command may be that of another in the session",
                kind == LINK_REFUSAL ? "refusal" : "connection");
    arena_release(mark);
    line.is_done = kind == LINK_DONE;
}

/* Returns the kind, or -1 at the end. */
static int receive(int64_t deadline_ms)
{
    AUTO_MESSAGE(message);
    LinkNote note;
    if (line.watch.fd < 0 || !channel_receive(line.watch.fd, sizeof note, &message, deadline_ms) ||
        message.body.length != sizeof note) {
        loop_close(&line.watch);
        return -1;
    }
    take(message.kind, memcpy(&note, message.body.data, sizeof note));
    return (int)message.kind;
}

static void on_note(void *)
{
    receive(clock_ms() + PATIENCE_MS);
}

bool link_open(const Session *session, const Message *hello, Attempts *denied, Traffic *traffic)
{
    int64_t deadline = clock_ms() + OPENING_PATIENCE_MS;
    line.watch = WATCH(link_socket(session, false), on_note, NULL);
    line.denied = denied;
    line.traffic = traffic;
    int kind = -1;
    if (line.watch.fd >= 0 &&
        channel_send(line.watch.fd, hello->kind, &hello->body, hello->fd, deadline))
        while ((kind = receive(deadline)) >= 0 && kind != LINK_READY)
            continue;
    line.is_open = kind == LINK_READY && loop_want(&line.watch, EPOLLIN);
    return line.is_open || fail_errno("cannot reach the holder of session %s", session->name);
}

void link_close(void)
{
    int64_t deadline = clock_ms() + PATIENCE_MS;
    if (!line.is_open)
        return;
    shutdown(line.watch.fd, SHUT_WR);
    while (receive(deadline) >= 0)
        continue;
    if (!line.is_done && line.denied)
        warning("`denied` and `connections` may be incomplete, as the session's holder did not "
                "report them all");
    line.is_open = false;
}
