#include "sandbox/seccomp.h"

#include <errno.h>
#include <linux/seccomp.h>

#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "ipc/init_messages.h"
#include "sandbox/filters.h"
#include "sandbox/landlock.h"
#include "sandbox/privileges.h"

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

static int load(const Filter *filter, unsigned long flags)
{
    struct sock_fprog program = {filter->length, (struct sock_filter *)filter->code};
    /* Without this flag, kernels before 5.16 slow the process down with speculation barriers. */
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}

static bool install(const Filter *filter)
{
    return load(filter, 0) == 0 || fail_errno("seccomp");
}

/* Since Linux 5.19, a signal need not interrupt a call that the supervisor is looking at. */
static int listen_to(const Filter *filter)
{
    int listener =
        load(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
    return listener < 0 && errno == EINVAL ? load(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER)
                                           : listener;
}

bool seccomp_start_tracing(Sandbox *sandbox)
{
    if (!sandbox->is_traced)
        return true;
    bool has_host_network = network_mode(sandbox->grant->granted.network) == NETWORK_HOST;
    if (!privileges_forbid_gaining(sandbox))
        return false;
    AUTO_FD listener = listen_to(sandbox->is_learning && has_host_network ? &filter_trace_datagrams
                                                                          : &filter_trace);
    if (listener >= 0)
        return notice_send(sandbox->channel, &(Notice){.kind = NOTICE_TRACING}, listener) ||
               fail_errno("cannot reach the supervisor");
    fail("%s", errno == EBUSY ? "something around cordon already listens to its system calls, and "
                                "the kernel allows only one listener"
                              : text_format("seccomp notification: %s", strerror(errno)));
    return !sandbox->is_learning && notice_tell_error(sandbox->channel, NOTICE_TRACING);
}

bool seccomp_install_list(Sandbox *sandbox)
{
    const Policy *granted = &sandbox->grant->granted;
    bool is_landlock_only = sandbox->backend == BACKEND_LANDLOCK, is_root = sandbox->outer_uid == 0;
    /* Under Landlock's file rules nothing could be mounted anyway. */
    bool is_nested = granted->syscalls == SYSCALLS_NESTED && !is_landlock_only;
    bool is_strict = granted->syscalls == SYSCALLS_STRICT;
    const struct {
        const Filter *filter;
        bool applies;
    } lists[] = {
        {&filter_nested_pinned, is_nested && sandbox->plan.has_pins},
        {&filter_nested_root, is_nested && is_root},
        {&filter_landlock_only, is_landlock_only},
        {&filter_landlock_only_offline,
         is_landlock_only && network_mode(granted->network) != NETWORK_HOST},
        {&filter_landlock_only_no_unix,
         is_landlock_only && sandbox->landlock_abi < LANDLOCK_ABI_UNIX_PATHS},
        {&filter_landlock_only_root, is_landlock_only && is_root},
        {is_nested   ? &filter_nested
         : is_strict ? &filter_strict
                     : &filter_default,
         true},
    };
    for (size_t i = 0; i < COUNT(lists); i++)
        if (lists[i].applies && !install(lists[i].filter))
            return false;
    return true;
}
