#include "sandbox/attributes.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "base/listener.h"
#include "base/mode_calls.h"
#include "sandbox/seccomp.h"

bool attributes_prepare(Confinement *state, AttributeServer *server)
{
    int ends[2];
    *server = (AttributeServer){-1, .state = state};
    /* The kernel allows one listener, and tracing has the first claim. */
    if (!state->spec->makes_setgid_folders || state->command->tracing != TRACE_NONE)
        return true;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno("cannot make a channel for the command");
    server->fd = ends[0];
    state->to_init = ends[1];
    return true;
}

static Filter compile(const SandboxSpec *spec, bool reports)
{
    Owner owner = {spec->uid, spec->gid};
    return mode_calls_filter(spec->filters[FILTER_NESTED] ? NULL : &owner, reports);
}

bool attributes_filter(Confinement *state)
{
    if (state->reports_refusals)
        return true; /* the tracing filter holds this one too */
    Filter asking = compile(state->spec, true);
    AUTO_FD listener = state->to_init ? seccomp_listen_to(&asking) : -1;
    if (listener >= 0)
        return notice_send(state->to_init, &(Notice){NOTICE_TRACING}, listener) ||
               fail_errno("cannot reach init");
    Filter refusing = compile(state->spec, false);
    return confine_load_filter(&refusing, 0) == 0 || fail_errno("seccomp");
}

static int refuse_listener(AttributeServer *server)
{
    if (!server->has_refused_listener)
        notice_tell(server->state->channel, NOTICE_LISTENER_REFUSED, 0);
    server->has_refused_listener = true;
    return EBUSY;
}

static void answer(AttributeServer *server)
{
    struct seccomp_notif request;
    if (!listener_receive(server->fd, &request))
        return;
    bool shares_root = !server->state->spec->filters[FILTER_NESTED];
    int error = request.data.nr == SYS_seccomp ? refuse_listener(server)
                                               : mode_call_make(server->fd, &request, shares_root);
    listener_answer(server->fd, request.id, -error);
}

void attributes_serve(AttributeServer *server, short events)
{
    if (server->is_listener && events & POLLIN) {
        answer(server);
        return;
    }
    AUTO_MESSAGE(message);
    Notice notice;
    bool has_come = !server->is_listener && notice_receive(server->fd, &message, &notice);
    fd_close(&server->fd);
    server->fd = has_come ? fd_take(&message.fd) : -1;
    server->is_listener = true;
}
