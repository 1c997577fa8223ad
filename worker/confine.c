/* What a worker gives up before it reads anything hostile. */
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/kernel.h"
#include "worker/worker.h"

/* A sanitizer reserves terabytes of address space, and reports on stderr. gcc has macros for them,
 * and clang a test. */
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__ || \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

enum { MOST_DESCRIPTORS = 8, LOOK_MICROSECONDS = 100000 };

static int own_channel;

static void end_if_abandoned(int)
{
    int cause = errno;
    if (poll(&(struct pollfd){own_channel, 0, 0}, 1, 0) > 0)
        _exit(0);
    errno = cause;
}

/* A busy worker would not see its channel end. The timer counts CPU time, so an idle one sleeps. */
static bool watch_channel(int channel)
{
    const struct timeval period = {0, LOOK_MICROSECONDS};
    struct sigaction action = {.sa_handler = end_if_abandoned, .sa_flags = SA_RESTART};
    sigset_t none;
    own_channel = channel;
    return sigaction(SIGVTALRM, &action, NULL) == 0 && sigemptyset(&none) == 0 &&
           sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
           setitimer(ITIMER_VIRTUAL, &(struct itimerval){period, period}, NULL) == 0;
}

bool worker_detach(int channel)
{
    return (setpgid(0, 0) == 0 && fd_close_others(&channel, 1) &&
            syscall(SYS_close_range, 0, IS_SANITIZED ? STDOUT_FILENO : STDERR_FILENO, 0) == 0 &&
            watch_channel(channel)) ||
           fail_errno("cannot detach a worker");
}

/* The type fits both musl's int and glibc's unsigned enumeration. */
static bool lower_limit(uint8_t resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) < 0)
        return false;
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, most);
    return setrlimit(resource, &limit) == 0;
}

static bool deny_everything(void)
{
    RulesetAttributes everything = confine_landlock_everything(landlock_abi());
    if (!everything.handled_files)
        return true;
    AUTO_FD ruleset = (int)syscall(SYS_landlock_create_ruleset, &everything, sizeof everything, 0);
    return ruleset >= 0 && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}

bool worker_confine(const WorkerType *type)
{
    return confine_drop_capabilities() &&
           ((prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
             prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0) ||
            fail_errno("prctl")) &&
           (deny_everything() || fail_errno("Landlock")) &&
           (((IS_SANITIZED || lower_limit(RLIMIT_AS, (rlim_t)type->memory_mib << 20)) &&
             lower_limit(RLIMIT_CPU, type->cpu_seconds) &&
             lower_limit(RLIMIT_NOFILE, MOST_DESCRIPTORS + type->descriptors)) ||
            fail_errno("setrlimit")) &&
           (confine_load_filter(type->filter, 0) == 0 || fail_errno("seccomp"));
}
