#include "sandbox/brokering.h"

#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/fd.h"
#include "broker/broker.h"
#include "broker/files.h"
#include "broker/inherited.h"
#include "broker/system_v.h"
#include "ipc/spawn.h"
#include "sandbox/filters.h"
#include "sandbox/privileges.h"
#include "sandbox/seccomp.h"

static bool open_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ||
           fail_errno("socketpair");
}

bool brokering_open_line(Confinement *state)
{
    int ends[2];
    if (state->spec->has_host_network)
        return true;
    if (!open_pair(ends))
        return false;
    AUTO_FD monitors = ends[0];
    state->network = ends[1];
    return notice_send(state->channel, &(Notice){NOTICE_SOCKET, SOCKET_BROKER}, monitors) ||
           fail_errno("cannot reach the monitor");
}

/* In a traced run the monitor receives the calls, and forwards the broker's on the command's line.
 */
static bool share_listener(Confinement *state, int listener)
{
    state->reports_refusals = state->spec->defers_filters;
    return notice_send(state->channel, &(Notice){NOTICE_TRACING}, state->to_broker) &&
           notice_send(state->channel, &(Notice){NOTICE_TRACING}, listener);
}

/* The command waits to hear that the broker is confined and holds the listener, with a call that is
 * not trapped. */
bool brokering_trap_calls(Confinement *state)
{
    FilterCode traced = state->command->trace_filter;
    AUTO_FD listener = seccomp_listen_to(
        traced.count ? &(Filter){traced.at, (unsigned short)traced.count}
                     : filter_trapping(state->spec->has_host_network, state->spec->outer_uid == 0));
    if (listener < 0)
        return fail_errno("seccomp");
    return (channel_send(state->to_broker, 0, NULL, listener, NO_DEADLINE) &&
            (!traced.count || share_listener(state, listener)) &&
            (errno = EPIPE, read(state->to_broker, &(char){0}, 1) == 1)) ||
           fail_errno("the broker does not answer");
}

static bool serve(Confinement *state, pid_t command, int to_command)
{
    AUTO_MESSAGE(message);
    int kept[] = {state->channel, to_command, state->network};
    inherited_note(state->spec);
    if (!fd_close_others(kept, COUNT(kept) - (state->network < 0)))
        return fail_errno("close_range");
    if (!files_begin(state->spec))
        return false;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    prctl(PR_SET_NAME, ROLE_BROKER);
    if (!privileges_hide_self(state))
        return false;
    if (confine_load_filter(&filter_broker, 0) < 0)
        return fail_errno("seccomp");
    /* A command that gets no further says why itself. */
    bool has_listener = channel_receive(to_command, 0, &message, NO_DEADLINE) && message.fd >= 0 &&
                        write_all(to_command, "", 1);
    if (!has_listener && errno != EPIPE)
        return fail_errno("cannot take the command's calls");
    if (!has_listener || !state->command->trace_filter.count)
        fd_close(&to_command);
    /* The listener stays open to the end, so that a failure here is told before the command's. */
    return broker_serve(&(Broker){state->spec, command, fd_take(&message.fd), state->channel,
                                  state->network, to_command});
}

/* Returns only in the command. */
static void become_broker(Confinement *state, bool (*confine)(Confinement *state), int to_init)
{
    int ends[2];
    pid_t command = -1;
    if (confine(state) && open_pair(ends) && (command = fork()) < 0)
        fail_errno("fork");
    if (command == 0) {
        close(ends[0]);
        state->to_broker = ends[1];
        return;
    }
    if (command > 0 && (write_all(to_init, &command, sizeof command) || fail_errno("write")) &&
        serve(state, command, ends[0]))
        _exit(0);
    fail_in("the broker has failed");
    notice_send(state->channel,
                &(Notice){NOTICE_FAILED, error_exit_status(), .text = error_message()}, -1);
    _exit(error_exit_status());
}

pid_t brokering_fork(Confinement *state, bool (*confine)(Confinement *state))
{
    int ends[2];
    if (!system_v_begin() || pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    AUTO_FD from_broker = ends[0];
    AUTO_FD to_init = ends[1];
    pid_t command;
    state->broker = fork();
    if (state->broker == 0)
        become_broker(state, confine, to_init);
    if (state->broker <= 0)
        return state->broker;
    fd_close(&to_init);
    return read(from_broker, &command, sizeof command) == sizeof command ? command : state->broker;
}
