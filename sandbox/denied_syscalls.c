#include "sandbox/denied_syscalls.h"

#include <seccomp.h>
#include <signal.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "base/syscall_names.h"

/* The kernel reads only 32 bits of these arguments. */
#define IS(argument, value) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, (uint32_t)(value))

typedef struct {
    scmp_filter_ctx context;
    int error; /* the first, as libseccomp returns it */
} Draft;

static Draft draft_new(void)
{
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_ALLOW);
    return (Draft){context, context ? seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH,
                                                       SCMP_ACT_ERRNO(ENOSYS))
                                    : -ENOMEM};
}

static void refuse(Draft *draft, unsigned answer, int call, unsigned count,
                   const struct scmp_arg_cmp *tests)
{
    if (!draft->error)
        draft->error =
            seccomp_rule_add_array(draft->context, SCMP_ACT_ERRNO(answer), call, count, tests);
}

static bool draft_load(const Draft *draft)
{
    errno = -(draft->error ? draft->error : seccomp_load(draft->context));
    /* libseccomp does not keep the kernel's own error. */
    return errno == 0 ||
           (errno == ECANCELED ? fail("the kernel refused the filter") : fail_errno("libseccomp"));
}

bool denied_syscalls_install(Confinement *state)
{
    Strings names = state->command->denied_syscalls;
    if (!names.count || state->reports_refusals)
        return true;
    Draft draft = draft_new();
    EACH (name, names) {
        int number = syscall_number(*name);
        if (number >= 0)
            refuse(&draft, (unsigned)syscall_denial_errno(number), number, 0, NULL);
    }
    return draft_load(&draft);
}

/* The parent blocks every signal but the two that cannot be. */
static bool shield(pid_t parent)
{
    static const int by_process[] = {SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo,
                                     SYS_rt_tgsigqueueinfo};
    static const int unblockable[] = {SIGKILL, SIGSTOP};
    pid_t reaching[] = {parent, -getpgid(parent), -1, 0};
    Draft draft = draft_new();
    for (size_t i = 0; i < COUNT(by_process); i++)
        refuse(&draft, EPERM, by_process[i], 1, (struct scmp_arg_cmp[]){IS(0, parent)});
    for (size_t s = 0; s < COUNT(unblockable); s++) {
        for (size_t i = 0; i < COUNT(reaching); i++)
            refuse(&draft, EPERM, SYS_kill, 2,
                   (struct scmp_arg_cmp[]){IS(0, reaching[i]), IS(1, unblockable[s])});
        refuse(&draft, EPERM, SYS_fcntl, 2,
               (struct scmp_arg_cmp[]){IS(1, F_SETSIG), IS(2, unblockable[s])});
    }
    refuse(&draft, ENOSYS, SYS_pidfd_send_signal, 0, NULL);
    return draft_load(&draft);
}

/* The parent is init, or the broker below it. */
bool denied_syscalls_shield_parent(Confinement *state)
{
    return state->reaches_only_sandbox ||
           (shield(state->init) && (getppid() == state->init || shield(getppid())));
}
