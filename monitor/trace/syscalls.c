#include "monitor/trace/syscalls.h"

#include <errno.h>
#include <seccomp.h>
#include <stdio.h>

#include "base/syscall_names.h"
#include "policy/keys/lists.h"

static Attempt describe(const Tracer *tracer, const struct seccomp_data *call, const char *name)
{
    const Policy *granted = &tracer->sandbox->grant->granted;
    const char *level = trace_filter_level(call);
    Attempt attempt = {"syscall", name, "no value of `syscalls` allows it, or not in that form"};
    if (list_has(granted->deny_syscalls, name)) {
        attempt.reason = "it is in deny_syscalls";
    } else if (level && granted->syscalls == SYSCALLS_NESTED) {
        attempt.reason = "`syscalls: nested` goes without it in this run";
    } else if (level) {
        attempt.reason = text_equal(level, "nested") ? "it needs `syscalls: nested`"
                                                     : "it needs `syscalls: default`";
        attempt.key = "syscalls";
        attempt.remedy = level;
    }
    return attempt;
}

int syscalls_judge(Tracer *tracer, const struct seccomp_data *call)
{
    int error = trace_filter_judge(tracer->lists, call);
    char name[64] = "of another architecture";
    if (!error)
        return 0;
    const void *mark = arena_mark();
    if (call->arch == seccomp_arch_native())
        snprintf(name, sizeof name, "%s", syscall_name(call->nr));
    arena_release(mark);
    Attempt attempt = describe(tracer, call, name);
    /* ENOSYS is what an older kernel says, and programs expect it. */
    bool is_routine = !list_has(tracer->sandbox->grant->granted.deny_syscalls, name) &&
                      (error == ENOSYS || strings_have(tracer->routine.calls, name));
    attempts_add(is_routine ? &tracer->routine_calls : tracer->denied, attempt);
    return error;
}
