#include "ipc/standby.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "ipc/channel.h"

/* A lower kind brings the standard stream of that number, and ORDER_ENTER a namespace. */
enum { ORDER_ENTER = STDERR_FILENO + 1, ORDER_BEGIN };

static struct {
    pid_t pid; /* 0 if there is none */
    int channel, namespaces;
    bool is_for_session; /* then it has none of the namespaces yet */
} standby;

/* The loader keeps copies of these, and a library that it preloads may keep anything. */
static bool is_memory_fresh(void)
{
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
    return false;
#else
    for (char **variable = environ; *variable; variable++)
        if (text_starts(*variable, "LD_") || text_starts(*variable, "GLIBC_"))
            return false;
    return access("/etc/ld.so.preload", F_OK) < 0;
#endif
}

/* The arguments lie one after another, and `ps` shows what is written over them. */
static void forget_caller(char **argv)
{
    size_t room = 0;
    for (char **word = argv; *word == *argv + room; word++)
        room += strlen(*word) + 1;
    for (char **word = argv; *word; word++)
        explicit_bzero(*word, strlen(*word));
    if (room >= sizeof ROLE_INIT)
        memcpy(*argv, ROLE_INIT, sizeof ROLE_INIT);
    spawn_forget_environment();
}

/* libc has no fork that takes flags. No lock is held and no thread runs yet. */
static pid_t fork_with(int flags)
{
    return (pid_t)syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, NULL);
}

/* Init's namespaces must descend from the session's, and only a new process can be a PID 1. */
static void give_way_to_sibling(int channel)
{
    pid_t pid = fork_with(standby.namespaces | CLONE_PARENT);
    if (pid != 0)
        _exit(pid < 0 || !channel_send(channel, (uint32_t)pid, NULL, -1, NO_DEADLINE));
}

static int await_orders(int channel)
{
    AUTO_MESSAGE(order);
    while (channel_receive(channel, 0, &order, NO_DEADLINE)) {
        if (order.kind == ORDER_BEGIN) {
            if (standby.is_for_session)
                give_way_to_sibling(channel);
            return prctl(PR_SET_NAME, ROLE_INIT), channel;
        }
        if ((order.kind == ORDER_ENTER ? setns(order.fd, 0) : dup2(order.fd, (int)order.kind)) < 0)
            break;
    }
    _exit(0);
}

int standby_fork(char **argv, int namespaces, bool is_for_session)
{
    int ends[2];
    sigset_t all, callers;
    sigfillset(&all);
    /* An inherited, ignored SIGCHLD would make children vanish without a status. */
    if (!is_memory_fresh() || signal(SIGCHLD, SIG_DFL) == SIG_ERR ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    AUTO_FD ours = ends[0];
    AUTO_FD theirs = ends[1];
    if (sigprocmask(SIG_SETMASK, &all, &callers) < 0)
        return -1;
    standby.namespaces = namespaces;
    standby.is_for_session = is_for_session;
    pid_t pid = fork_with(is_for_session ? 0 : namespaces);
    if (pid < 0 && namespaces && !is_for_session)
        pid = fork_with(standby.namespaces = 0);
    if (pid == 0) {
        fd_close(&ours);
        forget_caller(argv);
        return await_orders(fd_take(&theirs));
    }
    sigprocmask(SIG_SETMASK, &callers, NULL);
    standby.pid = pid < 0 ? 0 : pid;
    standby.channel = pid < 0 ? -1 : fd_take(&ours);
    return -1;
}

static bool order(uint32_t kind, int fd)
{
    return channel_send(standby.channel, kind, NULL, fd, NO_DEADLINE);
}

static bool lead_into(const char *own_namespace)
{
    AUTO_FD fd = open(own_namespace, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && order(ORDER_ENTER, fd);
}

static bool send_orders(const Spawn *how)
{
    for (uint32_t fd = 0; how->streams && fd <= STDERR_FILENO; fd++)
        if (how->streams[fd] >= 0 && !order(fd, how->streams[fd]))
            return false;
    if (standby.is_for_session &&
        !(lead_into("/proc/self/ns/user") && lead_into("/proc/self/ns/mnt")))
        return false;
    if (how->network && !(standby.is_for_session && order(ORDER_ENTER, *how->network)))
        return false;
    return order(ORDER_BEGIN, -1);
}

/* The first is awaited, since it could die without a word while its sibling holds the channel. */
static pid_t await_sibling(pid_t first)
{
    AUTO_MESSAGE(reply);
    TEMP_FAILURE_RETRY(waitpid(first, NULL, 0));
    return channel_receive(standby.channel, 0, &reply, clock_ms()) ? (pid_t)reply.kind : 0;
}

pid_t standby_take(const Spawn *how, int *channel)
{
    pid_t pid = standby.pid;
    /* One without namespaces is there because the host refuses them, and so is wanted next. */
    if (!pid || (how->namespaces && !standby.namespaces))
        return 0;
    if (how->namespaces != standby.namespaces || !send_orders(how))
        return standby_dismiss(), 0;
    standby.pid = 0;
    if (standby.is_for_session && !(pid = await_sibling(pid)))
        return fd_close(&standby.channel), 0;
    *channel = standby.channel;
    return pid;
}

void standby_expect_session(void)
{
    if (!standby.is_for_session)
        standby_dismiss();
}

void standby_dismiss(void)
{
    if (!standby.pid)
        return;
    fd_close(&standby.channel);
    kill(standby.pid, SIGKILL); /* it may be stopped; unreaped, its pid is still its own */
    TEMP_FAILURE_RETRY(waitpid(standby.pid, NULL, 0));
    standby.pid = 0;
}
