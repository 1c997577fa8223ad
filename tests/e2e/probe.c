/* usage: probe ACTION [ARGUMENT...]
 * Makes one attempt and prints "ok", the errno's name, or the signal that ended the attempt. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { USAGE_ERROR = 255 };

static long number(const char *text)
{
    return strtol(text, NULL, 0);
}

static long try_read(char **args)
{
    return open(args[0], O_RDONLY);
}

/* Opens without writing, so that a protection that fails harms nothing. */
static long try_write(char **args)
{
    return open(args[0], O_WRONLY | O_NONBLOCK);
}

static long try_create(char **args)
{
    return open(args[0], O_WRONLY | O_CREAT | O_EXCL, 0644);
}

static long try_truncate(char **args)
{
    return truncate(args[0], 0);
}

static long try_unlink(char **args)
{
    return unlink(args[0]);
}

static long try_rename(char **args)
{
    return rename(args[0], args[1]);
}

static long try_link(char **args)
{
    return link(args[0], args[1]);
}

static long try_chmod(char **args)
{
    return chmod(args[0], (mode_t)number(args[1]));
}

static long try_socket(char **args)
{
    return socket((int)number(args[0]), (int)number(args[1]), 0);
}

static long connect_to(int family, const void *address, size_t size)
{
    int fd = socket(family, SOCK_STREAM, 0);
    return fd < 0 ? -1 : connect(fd, (const struct sockaddr *)address, (socklen_t)size);
}

static long try_connect_loopback(char **args)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)number(args[0])),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    return connect_to(AF_INET, &address, sizeof address);
}

/* A leading @ names an abstract socket. */
static long try_connect_unix(char **args)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strnlen(args[0], sizeof address.sun_path);
    memcpy(address.sun_path, args[0], length);
    if (address.sun_path[0] == '@')
        address.sun_path[0] = '\0';
    return connect_to(AF_UNIX, &address, offsetof(struct sockaddr_un, sun_path) + length);
}

static long try_signal(char **args)
{
    return kill((pid_t)number(args[0]), 0);
}

static long try_trace(char **args)
{
    return ptrace(PTRACE_SEIZE, (pid_t)number(args[0]), NULL, NULL);
}

static long try_trace_me(char **args)
{
    (void)args;
    return ptrace(PTRACE_TRACEME, 0, NULL, NULL);
}

static long try_ioctl(char **args)
{
    char argument[64] = "x";
    return syscall(SYS_ioctl, STDIN_FILENO, number(args[0]), argument);
}

static long try_unshare(char **args)
{
    return unshare((int)number(args[0]));
}

static long try_clone(char **args)
{
    long child = syscall(SYS_clone, number(args[0]) | SIGCHLD, 0, 0, 0, 0);
    if (child == 0)
        _exit(0);
    return child;
}

/* The arguments are invalid, so the kernel does nothing: the errno shows who answered. */
static long try_syscall(char **args)
{
    static const struct {
        const char *name;
        long number;
    } calls[] = {
        {"add_key", SYS_add_key},
        {"bpf", SYS_bpf},
        {"clone3", SYS_clone3},
        {"io_uring_setup", SYS_io_uring_setup},
        {"keyctl", SYS_keyctl},
        {"mount", SYS_mount},
        {"perf_event_open", SYS_perf_event_open},
        {"process_vm_readv", SYS_process_vm_readv},
        {"setns", SYS_setns},
        {"uname", SYS_uname},
        {"userfaultfd", SYS_userfaultfd},
    };
    for (size_t i = 0; i < COUNT(calls); i++)
        if (strcmp(calls[i].name, args[0]) == 0)
            return syscall(calls[i].number, -1L, -1L, -1L, -1L, -1L, -1L);
    _exit(USAGE_ERROR);
}

#ifdef __x86_64__
static long try_i386(char **args)
{
    enum { I386_GETPID = 20 };
    int result = I386_GETPID;
    (void)args;
    __asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
    errno = -result;
    return result;
}

static long try_x32(char **args)
{
    enum { X32_BIT = 0x40000000 };
    (void)args;
    return syscall(X32_BIT | SYS_getpid);
}
#endif

static const struct action {
    const char *name;
    int argument_count;
    long (*attempt)(char **args);
} actions[] = {
    {"read", 1, try_read},
    {"write", 1, try_write},
    {"create", 1, try_create},
    {"truncate", 1, try_truncate},
    {"unlink", 1, try_unlink},
    {"rename", 2, try_rename},
    {"link", 2, try_link},
    {"chmod", 2, try_chmod},
    {"socket", 2, try_socket},
    {"connect-loopback", 1, try_connect_loopback},
    {"connect-unix", 1, try_connect_unix},
    {"signal", 1, try_signal},
    {"trace", 1, try_trace},
    {"trace-me", 0, try_trace_me},
    {"ioctl", 1, try_ioctl},
    {"unshare", 1, try_unshare},
    {"clone", 1, try_clone},
    {"syscall", 1, try_syscall},
#ifdef __x86_64__
    {"i386", 0, try_i386},
    {"x32", 0, try_x32},
#endif
};

/* The attempt runs in a child so that a fatal refusal can be reported too. */
static int report(const struct action *action, char **args)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(action->attempt(args) < 0 ? errno : 0);
    if (child < 0 || waitpid(child, &status, 0) < 0 || WEXITSTATUS(status) == USAGE_ERROR)
        return USAGE_ERROR;
    if (WIFSIGNALED(status))
        printf("SIG%s\n", sigabbrev_np(WTERMSIG(status)));
    else
        puts(WEXITSTATUS(status) ? strerrorname_np(WEXITSTATUS(status)) : "ok");
    return 0;
}

static int print_landlock_abi(void)
{
    enum { ASK_VERSION = 1 };
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
    printf("%ld\n", abi < 0 ? 0 : abi);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "landlock-abi") == 0)
        return print_landlock_abi();
    for (size_t i = 0; i < COUNT(actions); i++)
        if (argc == 2 + actions[i].argument_count && strcmp(argv[1], actions[i].name) == 0)
            return report(&actions[i], argv + 2);
    fputs("probe: unknown action, or the wrong number of arguments\n", stderr);
    return USAGE_ERROR;
}
