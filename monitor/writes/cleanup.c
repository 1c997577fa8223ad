#include "monitor/writes/cleanup.h"

#include <poll.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "ipc/channel.h"
#include "ipc/spawn.h"
#include "ipc/wire.h"
#include "monitor/writes/placeholder.h"

enum { TRIES = 40, REST_MS = 50 };
enum { ORDER_PATHS, ORDER_MARKED, ORDER_DISMISS };

static bool send_paths(const Cleanup *cleanup, Strings paths)
{
    AUTO_BUFFER body = {0};
    wire_strings(&WIRE_WRITING(&body), &paths);
    return channel_send(cleanup->channel, ORDER_PATHS, &body, -1, NO_DEADLINE);
}

/* It leaves cordon's process group, which is often killed as a whole. */
bool cleanup_start(Cleanup *cleanup, Strings paths)
{
    pid_t pid = spawn(&(Spawn){ROLE_CLEANUP, .has_own_session = true}, &cleanup->channel);
    cleanup->pid = pid > 0 ? pid : 0;
    return (pid > 0 && send_paths(cleanup, paths)) || fail_errno("cannot start a process");
}

void cleanup_tell_marked(const Cleanup *cleanup)
{
    if (cleanup->pid)
        channel_send(cleanup->channel, ORDER_MARKED, NULL, -1, NO_DEADLINE);
}

void cleanup_tell_unused(const Cleanup *cleanup, Strings paths)
{
    if (cleanup->pid)
        send_paths(cleanup, paths);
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

/* cordon may have been killed between making one and marking it, or between emptying a folder and
 * marking it again. No command runs at either time. */
static bool remove_all(Strings paths, bool are_marked)
{
    bool is_done = true;
    for (size_t i = paths.count; i-- > 0;) {
        Stamp now;
        bool is_bare = !are_marked && stamp_path(paths.at[i], &now) &&
                       (S_ISDIR(now.mode) || (S_ISREG(now.mode) && !now.size));
        is_done &=
            placeholder_remove_if_unused(&(Placeholder){paths.at[i], is_bare ? now : (Stamp){0}});
    }
    return is_done;
}

/* `list` is left with the last paths that were sent. */
static bool await_death(int channel, Message *list, bool *are_marked)
{
    for (;;) {
        AUTO_MESSAGE(order);
        if (!channel_receive(channel, SIZE_MAX, &order, NO_DEADLINE))
            return errno == EPIPE && list->body.data;
        if (order.kind == ORDER_DISMISS)
            return false;
        *are_marked = order.kind == ORDER_MARKED;
        if (order.kind == ORDER_PATHS) {
            message_free(list);
            *list = order;
            order = (Message){.fd = -1};
        }
    }
}

int cleanup_main(int channel)
{
    AUTO_MESSAGE(list);
    bool are_marked = false;
    Wire wire = WIRE_READING(&list.body);
    Strings paths = {0};
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    if (!fd_close_others(&channel, 1) || !await_death(channel, &list, &are_marked))
        _exit(0);
    wire_strings(&wire, &paths);
    /* The claims of a cordon that was killed take a moment to go. */
    for (int tries = 0; wire_is_done(&wire) && tries < TRIES && !remove_all(paths, are_marked);
         tries++)
        poll(NULL, 0, REST_MS);
    _exit(0);
}
