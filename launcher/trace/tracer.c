#include "launcher/trace/tracer.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "launcher/trace/files.h"
#include "policy/builtin.h"

/* Linux 6.6: run the supervisor on the caller's processor, which halves the round trip. */
#define NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define NOTIF_SYNC_WAKE_UP 1UL

enum { RECENT_SLOTS = 1 << 15 };

/* Builds look at the same few paths over and over. */
static bool is_recent(Tracer *tracer, const Access *access)
{
    uint64_t hash = 0xcbf29ce484222325 + 2 * access->intent + access->follows_link; /* FNV-1a */
    for (const char *byte = access->path; *byte; byte++)
        hash = (hash ^ (unsigned char)*byte) * 0x100000001b3;
    uint64_t *slot = &tracer->recent[(hash >> 32) % RECENT_SLOTS];
    bool was_seen = *slot == hash;
    *slot = hash;
    return was_seen;
}

static void note_call(Tracer *tracer, const struct seccomp_notif *notice)
{
    static Call call;
    /* Until its first exec, the command is as unreadable as the process it came from. */
    if (!call_decode(notice, &call) && (tracer->unread || notice->data.nr != SYS_execve))
        tracer->unread++;
    for (size_t i = 0; i < COUNT(call.accesses); i++)
        if (call.accesses[i].intent && !is_recent(tracer, &call.accesses[i]))
            files_note(tracer, &call.accesses[i]);
    dials_note(tracer, &call);
}

static void on_call(void *owner)
{
    Tracer *tracer = owner;
    struct pollfd ready = {tracer->listener.fd, POLLIN};
    struct seccomp_notif notice = {0};
    /* Receiving would wait for ever once the last process has gone. */
    if (poll(&ready, 1, 0) > 0 && ready.revents & POLLHUP)
        loop_close(&tracer->listener);
    if (ready.revents != POLLIN || ioctl(ready.fd, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
        return;
    note_call(tracer, &notice);
    ioctl(ready.fd, SECCOMP_IOCTL_NOTIF_SEND,
          &(struct seccomp_notif_resp){.id = notice.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

static void on_listener(void *owner, int listener)
{
    Tracer *tracer = owner;
    const Sandbox *sandbox = tracer->sandbox;
    const char *started[] = {sandbox->program.path,
                             grant_inside(sandbox->grant, sandbox->program.real)};
    tracer->listener.fd = listener;
    tracer->has_listened = true;
    ioctl(listener, NOTIF_SET_FLAGS, NOTIF_SYNC_WAKE_UP);
    for (size_t i = 0; i < COUNT(started); i++) {
        Access access = {INTENT_EXECUTE, true};
        snprintf(access.path, sizeof access.path, "%s", path_join(sandbox->cwd, started[i]));
        files_note(tracer, &access);
    }
    if (!loop_want(&tracer->listener, EPOLLIN))
        supervisor_abort(tracer->supervisor);
}

void tracer_open(Tracer *tracer, Supervisor *supervisor, Attempts *denied)
{
    const Sandbox *sandbox = supervisor->sandbox;
    if (!sandbox->is_traced)
        return;
    *tracer = (Tracer){
        .supervisor = supervisor,
        .sandbox = sandbox,
        .denied = denied,
        .listener = WATCH(-1, on_call, tracer),
        .recent = arena_alloc(RECENT_SLOTS * sizeof *tracer->recent),
        .unasked = rules_normalise(sandbox->grant->unasked),
        .routine = text_data_lines(builtin_text("routine.list")),
    };
    dials_open(&tracer->dials);
    supervisor->options.sends_root = true;
    supervisor->tracing_hook = (Hook){on_listener, tracer};
}

void tracer_finish(Tracer *tracer)
{
    if (!tracer->supervisor)
        return;
    loop_close(&tracer->listener);
    if (tracer->unread)
        say("%zu calls could not be traced, because the host does not let cordon read the "
            "command's memory",
            tracer->unread);
    if (tracer->uses.count >= USES_MAX)
        say("more than %d paths were used; the later ones are not in the declaration", USES_MAX);
}
