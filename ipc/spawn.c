#include "ipc/spawn.h"

#include <linux/capability.h>
#include <sched.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "base/text.h"

typedef struct {
    const Spawn *how;
    const char *program;
    char **arguments, **environment;
    int channel;
    volatile int error;
    volatile pid_t pid;
} Child;

/* What the loader and the sanitizers need to start this program at all. */
static char **loader_environment(void)
{
    static const char *const names[] = {
        "LD_LIBRARY_PATH",
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
        "ASAN_OPTIONS",
        "UBSAN_OPTIONS",
        "TSAN_OPTIONS",
#endif
    };
    Strings environment = {0};
    for (size_t i = 0; i < COUNT(names); i++)
        if (getenv(names[i]))
            PUSH(environment, text_format("%s=%s", names[i], getenv(names[i])));
    return strings_terminated(environment);
}

static const char *own_program(void)
{
    const char *executed = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    return access("/proc/self/exe", F_OK) == 0 || errno != ENOENT ? "/proc/self/exe" : executed;
}

#define SHARES_MEMORY __attribute__((no_sanitize("address", "thread", "undefined")))

/* An exec takes away all capabilities but the ambient ones. */
SHARES_MEMORY static bool keep_capabilities(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2];
    if (syscall(SYS_capget, &header, sets) < 0)
        return false;
    sets[0].inheritable = sets[0].permitted;
    sets[1].inheritable = sets[1].permitted;
    if (syscall(SYS_capset, &header, sets) < 0)
        return false;
    for (unsigned long bit = 0; bit < 64 && sets[bit / 32].permitted >> bit % 32 & 1; bit++)
        if (syscall(SYS_prctl, PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, bit, 0, 0) < 0)
            return false;
    return true;
}

/* Runs in the parent's memory while that sleeps, so it makes system calls and nothing else. */
SHARES_MEMORY static int exec_in_namespaces(void *argument)
{
    Child *child = argument;
    bool is_ready = keep_capabilities() && syscall(SYS_fcntl, child->channel, F_SETFD, 0) == 0;
    for (int fd = 0; is_ready && child->how->streams && fd <= STDERR_FILENO; fd++)
        is_ready =
            child->how->streams[fd] < 0 || syscall(SYS_dup3, child->how->streams[fd], fd, 0) >= 0;
    if (is_ready)
        syscall(SYS_execve, child->program, child->arguments, child->environment);
    child->error = errno;
    return (int)syscall(SYS_exit, 1);
}

/* The sanitizers' wrapper would treat the child as a copy. */
extern int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

SHARES_MEMORY static pid_t clone_child(Child *child, int flags)
{
    _Alignas(16) static char stack[32 << 10];
    return __clone(exec_in_namespaces, stack + sizeof stack,
                   child->how->namespaces | flags | CLONE_VM | CLONE_VFORK | SIGCHLD, child);
}

SHARES_MEMORY static int clone_sibling_in_network(void *argument)
{
    Child *child = argument;
    if (syscall(SYS_setns, *child->how->network, CLONE_NEWNET) < 0 ||
        (child->pid = clone_child(child, CLONE_PARENT)) < 0)
        child->error = errno;
    return (int)syscall(SYS_exit, 0);
}

/* The parent could not come back from that namespace, and the child may not enter it. */
static pid_t clone_in_network(Child *child)
{
    _Alignas(16) static char stack[32 << 10];
    child->pid = -1;
    pid_t between = __clone(clone_sibling_in_network, stack + sizeof stack,
                            CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, child);
    if (between > 0 && waitpid(between, NULL, 0) > 0)
        errno = child->error;
    return child->pid;
}

/* posix_spawn cannot make namespaces. Call this before any thread is started. */
static pid_t spawn_in_namespaces(Child *child)
{
    pid_t pid = child->how->network ? clone_in_network(child) : clone_child(child, 0);
    if (pid < 0 || !child->error)
        return pid;
    waitpid(pid, NULL, 0);
    errno = child->error;
    return -1;
}

static pid_t spawn_plainly(const Child *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t pid;
    if ((errno = posix_spawnattr_init(&attributes)) ||
        (errno = posix_spawn_file_actions_init(&actions)))
        return -1;
    int error = posix_spawn_file_actions_adddup2(&actions, child->channel, child->channel);
    for (int fd = 0; !error && child->how->streams && fd <= STDERR_FILENO; fd++)
        if (child->how->streams[fd] >= 0)
            error = posix_spawn_file_actions_adddup2(&actions, child->how->streams[fd], fd);
    if (!error && child->how->has_own_session)
        error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    if (!error)
        error = posix_spawn(&pid, child->program, &actions, &attributes, child->arguments,
                            child->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    return error ? -1 : pid;
}

pid_t spawn(const Spawn *how, int *channel)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    AUTO_FD ours = ends[0];
    AUTO_FD theirs = ends[1];
    char *arguments[] = {(char *)how->role, text_format("%d", theirs), NULL};
    Child child = {how, own_program(), arguments, loader_environment(), theirs};
    pid_t pid = how->namespaces ? spawn_in_namespaces(&child) : spawn_plainly(&child);
    if (pid > 0)
        *channel = fd_take(&ours);
    return pid;
}

void spawn_forget_environment(void)
{
    for (char **variable = environ; *variable; variable++)
        explicit_bzero(*variable, strlen(*variable));
    clearenv();
}

int spawn_channel(int argc, char **argv)
{
    int channel = argc == 2 ? (int)strtol(argv[1], NULL, 10) : -1;
    spawn_forget_environment();
    prctl(PR_SET_NAME, argv[0]);
    return channel > STDERR_FILENO && fcntl(channel, F_SETFD, FD_CLOEXEC) == 0 ? channel : -1;
}
