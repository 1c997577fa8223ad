#include "sandbox/seccomp.h"

#include <errno.h>
#include <linux/seccomp.h>

#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "ipc/notice.h"
#include "sandbox/filters.h"
#include "sandbox/landlock.h"
#include "sandbox/privileges.h"

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

static bool install(const Filter *filter)
{
    return confine_load_filter(filter, 0) == 0 || fail_errno("seccomp");
}

/* Since Linux 5.19, a signal need not interrupt a call that the monitor is looking at. */
int seccomp_listen_to(const Filter *filter)
{
    int listener = confine_load_filter(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER |
                                                   SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
    return listener < 0 && errno == EINVAL
               ? confine_load_filter(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER)
               : listener;
}

bool seccomp_start_tracing(Confinement *state)
{
    Tracing tracing = state->command->tracing;
    if (tracing == TRACE_NONE)
        return true;
    if (!privileges_forbid_gaining(state))
        return false;
    Filter own = {state->command->trace_filter.at,
                  (unsigned short)state->command->trace_filter.count};
    const Filter *plain = tracing == TRACE_CALLS         ? &filter_trace
                          : tracing == TRACE_CONNECTIONS ? &filter_trace_connections
                                                         : &filter_trace_datagrams;
    AUTO_FD listener = seccomp_listen_to(own.length ? &own : plain);
    state->reports_refusals = own.length && listener >= 0;
    Notice notice = {NOTICE_TRACING};
    if (listener < 0)
        notice.text = errno == EBUSY
                          ? "something around cordon already listens to its system calls, "
                            "and the kernel allows only one listener"
                          : text_format("seccomp notification: %s", strerror(errno));
    if (listener < 0 && state->command->needs_tracing)
        return fail("%s", notice.text);
    return notice_send(state->channel, &notice, listener) || fail_errno("cannot reach the monitor");
}

bool seccomp_install_lists(Confinement *state)
{
    static const Filter *const lists[FILTER_KINDS] = {
        [FILTER_NO_SETGID] = &filter_no_setgid,
        [FILTER_NESTED_PINNED] = &filter_nested_pinned,
        [FILTER_NESTED_ROOT] = &filter_nested_root,
        [FILTER_LANDLOCK_ONLY] = &filter_landlock_only,
        [FILTER_LANDLOCK_ONLY_OFFLINE] = &filter_landlock_only_offline,
        [FILTER_LANDLOCK_ONLY_NO_UNIX] = &filter_landlock_only_no_unix,
        [FILTER_LANDLOCK_ONLY_ROOT] = &filter_landlock_only_root,
        [FILTER_STRICT] = &filter_strict,
        [FILTER_DEFAULT] = &filter_default,
        [FILTER_NESTED] = &filter_nested,
    };
    const bool *wanted = state->spec->filters;
    for (size_t i = 0; i < FILTER_KINDS; i++)
        if (wanted[i] && !install(lists[i]))
            return false;
    return wanted[FILTER_STRICT] || wanted[FILTER_DEFAULT] || wanted[FILTER_NESTED] ||
           fail("there is no allow-list");
}
