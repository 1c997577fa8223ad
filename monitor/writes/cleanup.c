#include "monitor/writes/cleanup.h"

#include <poll.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/path.h"
#include "ipc/channel.h"
#include "ipc/spawn.h"
#include "ipc/wire.h"
#include "monitor/writes/claims.h"
#include "monitor/writes/placeholder.h"

enum { TRIES = 40, REST_MS = 50 };
enum { ORDER_DISMISS = CLEANUP_PHASES };

/* It leaves cordon's process group, which is often killed as a whole. */
bool cleanup_tell(Cleanup *cleanup, CleanupPhase phase, Strings paths)
{
    AUTO_BUFFER body = {0};
    if (!cleanup->pid && !paths.count)
        return true;
    pid_t pid = cleanup->pid
                    ? cleanup->pid
                    : spawn(&(Spawn){ROLE_CLEANUP, .has_own_session = true}, &cleanup->channel);
    cleanup->pid = pid > 0 ? pid : 0;
    wire_strings(&WIRE_WRITING(&body), &paths);
    return (pid > 0 && channel_send(cleanup->channel, phase, &body, -1, NO_DEADLINE)) ||
           fail_errno("cannot start a process");
}

void cleanup_dismiss(Cleanup *cleanup)
{
    if (!cleanup->pid)
        return;
    channel_send(cleanup->channel, ORDER_DISMISS, NULL, -1, NO_DEADLINE);
    fd_close(&cleanup->channel);
    TEMP_FAILURE_RETRY(waitpid(cleanup->pid, NULL, 0));
    cleanup->pid = 0;
}

typedef VEC(Placeholder) Placeholders;

/* Judged once, at cordon's death: what is empty later may be another run's work. */
static Placeholders as_left(Strings paths, uint32_t phase)
{
    Placeholders left = {0};
    EACH (path, paths) {
        Stamp now;
        bool may_lack_mark =
            phase != CLEANUP_RUNNING && stamp_path(*path, &now) &&
            (S_ISDIR(now.mode) || (phase == CLEANUP_MAKING && S_ISREG(now.mode) && !now.size));
        PUSH(left, (Placeholder){*path, may_lack_mark ? now : (Stamp){0}});
    }
    return left;
}

static bool remove_all(Placeholders left)
{
    bool is_done = true;
    for (size_t i = left.count; i-- > 0;) {
        AUTO_FD folder = claims_open(path_parent(left.at[i].path));
        is_done &= placeholder_remove_if_unused(folder, &left.at[i]);
    }
    return is_done;
}

static bool await_death(int channel, Message *last)
{
    for (;;) {
        AUTO_MESSAGE(order);
        if (!channel_receive(channel, SIZE_MAX, &order, NO_DEADLINE))
            return errno == EPIPE && last->body.data;
        if (order.kind == ORDER_DISMISS)
            return false;
        message_free(last);
        *last = order;
        order = (Message){.fd = -1};
    }
}

int cleanup_main(int channel)
{
    AUTO_MESSAGE(last);
    Wire wire = WIRE_READING(&last.body);
    Strings paths = {0};
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    if (!fd_close_others(&channel, 1) || !await_death(channel, &last))
        _exit(0);
    wire_strings(&wire, &paths);
    Placeholders left = wire_is_done(&wire) ? as_left(paths, last.kind) : (Placeholders){0};
    /* The claims of a cordon that was killed take a moment to go. */
    for (int tries = 0; tries < TRIES && !remove_all(left); tries++)
        poll(NULL, 0, REST_MS);
    _exit(0);
}
