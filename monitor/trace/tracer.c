#include "monitor/trace/tracer.h"

#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "base/listener.h"
#include "base/restart.h"
#include "base/warning.h"
#include "monitor/net/diversion.h"
#include "monitor/net/dns.h"
#include "monitor/plan/setgid.h"
#include "monitor/trace/connections.h"
#include "monitor/trace/files.h"
#include "monitor/trace/forward.h"
#include "monitor/trace/locate.h"
#include "monitor/trace/modes.h"
#include "monitor/trace/moved.h"
#include "monitor/trace/syscalls.h"

enum { RECENT_SLOTS = 1 << 15, BATCH = 16, SHORTEST_SLICE_NS = 100000 };

/* Builds look at the same few paths over and over. */
static bool is_recent(Tracer *tracer, const Access *access)
{
    if (access->intent == INTENT_DELETE || access->intent == INTENT_CREATE_FOLDER)
        return false; /* it may have found nothing the first time, or been on the way elsewhere */
    uint64_t hash = 0xcbf29ce484222325 + (tracer->salt << 8) + 2 * access->intent +
                    access->follows_link; /* FNV-1a */
    for (const char *byte = access->path; *byte; byte++)
        hash = (hash ^ (unsigned char)*byte) * 0x100000001b3;
    uint64_t *slot = &tracer->recent[(hash >> 32) % RECENT_SLOTS];
    bool was_seen = *slot == hash;
    *slot = hash;
    return was_seen;
}

/* True if the call has been answered, and so does not go on. */
static bool note_call(Tracer *tracer, const struct seccomp_notif *notice)
{
    static Call call;
    if (notice->data.nr == SYS_fchmod || notice->data.nr == SYS_fchown)
        return false; /* they name no path */
    /* Until its first exec, the command is as unreadable as the process it came from. */
    if (!call_decode(notice, &call) && (tracer->unread || notice->data.nr != SYS_execve))
        tracer->unread++;
    if (notice->data.nr == SYS_rt_sigaction)
        restart_after_child(tracer->listener.fd, notice);
    bool is_answered = absent_answer(&tracer->absent, tracer->listener.fd, notice, &call) ||
                       diversion_answer(tracer->listener.fd, notice);
    if (is_answered || !tracer->sandbox->needs.is_traced)
        return is_answered;
    for (size_t i = 0; i < COUNT(call.accesses); i++)
        if (call.accesses[i].intent && !is_recent(tracer, &call.accesses[i]))
            files_note(tracer, &call.accesses[i]);
    if (tracer->sandbox->needs.is_learning && call.accesses[0].intent && call.accesses[1].intent &&
        !call_is_from(notice, "mv")) /* which copies what it cannot rename */
        files_note_move(tracer, &call.accesses[0], &call.accesses[1]);
    connections_note(tracer, &call);
    tracer->salt += call.makes_link;
    return false;
}

/* Takes all that wait before looking at any, because a signal can interrupt one until then. */
static size_t receive_calls(Tracer *tracer, struct seccomp_notif notices[BATCH])
{
    struct pollfd more = {tracer->listener.fd, POLLIN};
    size_t count = 0;
    do {
        struct seccomp_notif *notice = &notices[count];
        if (!listener_receive(more.fd, notice))
            break;
        tracer->interrupted += tracer->last_id ? notice->id - tracer->last_id - 1 : 0;
        tracer->last_id = notice->id;
    } while (++count < BATCH && poll(&more, 1, 0) > 0 && more.revents == POLLIN);
    return count;
}

static void serve_call(Tracer *tracer, const struct seccomp_notif *notice)
{
    int result = -syscalls_judge(tracer, &notice->data);
    if (!result && note_call(tracer, notice))
        return;
    if (!result)
        result = modes_answer(tracer, notice);
    bool is_refused = result < 0 && result != LISTENER_CONTINUE;
    if (!is_refused && trace_filter_is_for_broker(tracer->lists, &notice->data)) {
        if (forward_call(notice))
            return;
        result = -ENOSYS;
    }
    listener_answer(tracer->listener.fd, notice->id, result);
}

static void serve_calls(Tracer *tracer)
{
    struct seccomp_notif notices[BATCH];
    size_t count = receive_calls(tracer, notices);
    for (size_t i = 0; i < count; i++)
        serve_call(tracer, &notices[i]);
}

/* Stays until the loop has other work: epoll would lose the wake-up on the caller's processor. */
static void on_call(void *owner)
{
    Tracer *tracer = owner;
    struct pollfd ready[] = {{tracer->listener.fd, POLLIN}, {loop_descriptor(), POLLIN}};
    loop_want(&tracer->listener, 0);
    while (!ready[1].revents && poll(ready, COUNT(ready), -1) > 0 && ready[0].revents == POLLIN)
        serve_calls(tracer);
    /* Receiving would wait for ever once the last process has gone. */
    if (ready[0].revents & POLLHUP)
        loop_close(&tracer->listener);
    else if (!loop_want(&tracer->listener, EPOLLIN))
        supervisor_abort(tracer->supervisor);
}

/* Since Linux 6.12, a short time slice lets the monitor run ahead of the command's others. */
static void ask_to_run_first(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline, period;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) < 0)
        return;
    attributes.slice_ns = SHORTEST_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void on_listener(void *owner, int listener)
{
    Tracer *tracer = owner;
    const Sandbox *sandbox = tracer->sandbox;
    const char *started[] = {sandbox->needs.program.path,
                             grant_inside(sandbox->grant, sandbox->needs.program.real)};
    tracer->listener.fd = listener;
    tracer->has_listened = true;
    tracer->scratch = locate_scratch(tracer);
    listener_wake_nearby(listener);
    ask_to_run_first();
    for (size_t i = 0; i < COUNT(started); i++) {
        Access access = {INTENT_EXECUTE, true};
        snprintf(access.path, sizeof access.path, "%s", path_join(sandbox->spec.cwd, started[i]));
        files_note(tracer, &access);
    }
    if (!loop_want(&tracer->listener, EPOLLIN))
        supervisor_abort(tracer->supervisor);
}

/* Where there is a broker, the line to it comes first. */
static void on_descriptor(void *owner, int fd)
{
    const Tracer *tracer = owner;
    if (tracer->sandbox->spec.setup == SETUP_BROKERED && !forward_has_begun())
        forward_begin(fd);
    else
        on_listener(owner, fd);
}

void tracer_begin(Tracer *tracer, Supervisor *supervisor, Attempts *denied)
{
    const Sandbox *sandbox = supervisor->sandbox;
    if (!trace_filter_is_wanted(sandbox))
        return;
    *tracer = (Tracer){
        .supervisor = supervisor,
        .sandbox = sandbox,
        .denied = sandbox->needs.is_traced ? denied : &tracer->routine_calls, /* never listed */
        .listener = WATCH(-1, on_call, tracer),
        .recent = arena_alloc(RECENT_SLOTS * sizeof *tracer->recent),
        .unasked = rules_normalise(sandbox->grant->unasked),
        .routine = routine_load(),
        .lists = trace_filter_lists(sandbox),
        .credentials = credentials_load(sandbox->grant),
    };
    if (tracer->lists.count && sandbox->spec.setup == SETUP_NAMESPACES)
        PUSH(tracer->mode_filter, setgid_filter(sandbox));
    moved_begin(sandbox);
    connections_open(&tracer->connections);
    absent_begin(&tracer->absent, sandbox, supervisor->root);
    supervisor->tracing_hook = (Hook){on_descriptor, tracer};
}

void tracer_finish(Tracer *tracer)
{
    if (!tracer->supervisor)
        return;
    loop_close(&tracer->listener);
    forward_finish();
    absent_end(&tracer->absent);
    if (tracer->interrupted && tracer->supervisor->outcome.exit_status)
        warning("a signal interrupted %zu of the command's calls while they waited to be traced; a "
                "program that does not retry takes that for a failure",
                tracer->interrupted);
    if (!tracer->sandbox->needs.is_traced)
        return;
    dns_stop();
    refusals_report(&tracer->refused, tracer->denied);
    if (tracer->unread)
        say("%zu calls could not be traced, because cordon may not read the memory of the "
            "process that made them",
            tracer->unread);
    if (tracer->uses.count >= USES_MAX)
        say("more than %d paths were used; the later ones are not in the declaration", USES_MAX);
}

bool tracer_hid_placeholders(const Tracer *tracer)
{
    return tracer->has_listened && !tracer->unread && !tracer->absent.is_incomplete;
}
