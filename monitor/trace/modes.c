#include "monitor/trace/modes.h"

#include <errno.h>

#include "base/listener.h"
#include "base/mode_calls.h"
#include "monitor/plan/setgid.h"

static const char *reason_for(const Sandbox *sandbox, bool is_chmod)
{
    if (!is_chmod)
        return "files can have only the command's own user and group";
    return sandbox->spec.makes_setgid_folders
               ? "only a folder of the caller's can be made setgid"
               : "this run makes nothing setgid; a folder can be, under a write grant without "
                 "`syscalls: nested`, or in a tree that is setgid already";
}

int modes_answer(Tracer *tracer, const struct seccomp_notif *call)
{
    const Sandbox *sandbox = tracer->sandbox;
    if (!trace_filter_judge(tracer->mode_filter, &call->data))
        return LISTENER_CONTINUE;
    bool is_chmod = mode_call_is_chmod(call->data.nr);
    int error = is_chmod && sandbox->spec.makes_setgid_folders
                    ? mode_call_make(tracer->listener.fd, call, false)
                    : EPERM;
    if (error == EPERM)
        attempts_add(tracer->denied, (Attempt){"syscall", is_chmod ? "chmod" : "chown",
                                               reason_for(sandbox, is_chmod)});
    return -error;
}
