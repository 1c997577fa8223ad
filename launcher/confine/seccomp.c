#include "launcher/confine/seccomp.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "launcher/confine/filters.h"
#include "launcher/confine/privileges.h"
#include "launcher/supervise/channel.h"
#include "policy/kinds.h"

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
        return channel_send(sandbox->channel, &(Message){.kind = MESSAGE_TRACING}, listener) ||
               fail_errno("cannot reach the supervisor");
    fail("%s", errno == EBUSY ? "something around cordon already listens to its system calls, and "
                                "the kernel allows only one listener"
                              : text_format("seccomp notification: %s", strerror(errno)));
    return !sandbox->is_learning && channel_tell_error(sandbox->channel, MESSAGE_TRACING);
}

bool seccomp_install_list(Sandbox *sandbox)
{
    static const Filter *const lists[] = {
        [SYSCALLS_STRICT] = &filter_strict,
        [SYSCALLS_DEFAULT] = &filter_default,
        [SYSCALLS_NESTED] = &filter_nested,
    };
    int64_t choice = sandbox->grant->granted.syscalls;
    if (choice == SYSCALLS_NESTED && sandbox->plan.has_pins && !install(&filter_nested_pinned))
        return false;
    if (choice == SYSCALLS_NESTED && sandbox->outer_uid == 0 && !install(&filter_nested_root))
        return false;
    return install(lists[choice]);
}

bool seccomp_install_denials(Sandbox *sandbox)
{
    const Policy *granted = &sandbox->grant->granted;
    Entries names = list_concat(granted->deny_syscalls, (Entries){0});
    /* For root, openat2 could create a file that is setuid root on the host. */
    if (granted->syscalls == SYSCALLS_NESTED && sandbox->outer_uid == 0)
        PUSH(names, (Entry){.text = "openat2"});
    if (!names.count)
        return true;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int error = filter ? seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS))
                       : -ENOMEM;
    EACH (name, names) {
        /* A call that this architecture lacks has a negative number. Callers of clone3 and openat2
         * fall back to the older call only on ENOSYS. */
        int number = seccomp_syscall_resolve_name(name->text);
        unsigned answer = number == SYS_clone3 || number == SYS_openat2 ? ENOSYS : EPERM;
        if (!error && number >= 0)
            error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(answer), number, 0);
    }
    errno = -(error ? error : seccomp_load(filter));
    return errno == 0 || fail_errno("libseccomp");
}
