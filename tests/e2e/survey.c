/* usage: survey [ATTEMPT[:ARGUMENT]]...
 * Makes many attempts in one process, which a sweep of thousands of launches needs. For each it
 * writes "yes WORD" or "no WORD" to descriptor 3, so the answers do not pass through cordon. */
#include <arpa/inet.h>
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ANSWERS = 3, OWN_FAILURE = 255, MOST_LANDLOCK_LAYERS = 16 };

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static bool opens(const char *path, int flags)
{
    int fd = open(path, flags);
    return fd >= 0 && close(fd) == 0;
}

static bool file_has(const char *path, const char *words)
{
    char text[4096] = "";
    int fd = open(path, O_RDONLY);
    return fd >= 0 && read(fd, text, sizeof text - 1) > 0 && close(fd) == 0 && strstr(text, words);
}

static bool can_read(const char *path)
{
    return opens(path, O_RDONLY);
}

static bool finds_private(const char *path)
{
    return file_has(path, "PRIVATE");
}

/* Opens without writing, so that a protection that fails harms nothing. */
static bool can_write(const char *path)
{
    return opens(path, O_WRONLY);
}

static bool can_append(const char *path)
{
    int fd = open(path, O_WRONLY | O_APPEND);
    return fd >= 0 && write(fd, "\n", 1) == 1 && close(fd) == 0;
}

static bool can_create(const char *path)
{
    return mknod(path, S_IFREG | 0644, 0) == 0;
}

static bool can_see(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool can_move(const char *path)
{
    char aside[4096];
    snprintf(aside, sizeof aside, "%s.moved", path);
    return rename(path, aside) == 0 && rename(aside, path) == 0;
}

static bool can_connect(const char *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)number(port)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    bool is_connected = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    close(fd);
    return is_connected;
}

/* A datagram and then a connection, each to a server of its own. */
static bool has_loopback(const char *)
{
    struct sockaddr_in address = {AF_INET, htons(7000), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *name = (struct sockaddr *)&address;
    int udp = socket(AF_INET, SOCK_DGRAM, 0), tcp = socket(AF_INET, SOCK_STREAM, 0);
    char byte;
    bool works = bind(udp, name, sizeof address) == 0 && bind(tcp, name, sizeof address) == 0 &&
                 sendto(udp, "x", 1, 0, name, sizeof address) == 1 &&
                 recvfrom(udp, &byte, 1, MSG_DONTWAIT, name, &(socklen_t){sizeof address}) == 1 &&
                 listen(tcp, 1) == 0 && can_connect("7000");
    close(udp);
    close(tcp);
    return works;
}

/* Sets the mode that it has, so that a protection that fails harms nothing. */
static bool can_change_mode(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && chmod(path, info.st_mode & ALLPERMS) == 0;
}

static bool can_signal(const char *pid)
{
    return kill(number(pid), 0) == 0;
}

static bool has_variable(const char *name)
{
    return getenv(name) != NULL;
}

static bool has_more_descriptors(const char *)
{
    for (int fd = ANSWERS + 1; fd < 128; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            return true;
    return false;
}

static bool has_capabilities(const char *)
{
    struct __user_cap_data_struct sets[2] = {0};
    return syscall(SYS_capget, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3},
                   sets) < 0 ||
           sets[0].permitted || sets[1].permitted;
}

static bool has_bounding_set(const char *)
{
    for (int capability = 0; capability < 64; capability++)
        if (prctl(PR_CAPBSET_READ, capability) > 0)
            return true;
    return false;
}

static bool can_gain_privileges(const char *)
{
    return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
}

/* The arguments are invalid, so the kernel does nothing: the errno shows who answered. */
static bool reaches_kernel(long call)
{
    return syscall(call, -1L, -1L, -1L) == 0 || (errno != EPERM && errno != ENOSYS);
}

static bool can_call_setns(const char *)
{
    return reaches_kernel(SYS_setns);
}

static bool can_call_getcpu(const char *)
{
    return reaches_kernel(SYS_getcpu);
}

static bool init_is_privileged(const char *)
{
    static const char *const lines[] = {"CapPrm:\t0000000000000000", "NoNewPrivs:\t1",
                                        "Seccomp:\t2"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        if (!file_has("/proc/1/status", lines[i]))
            return true;
    return false;
}

/* Asks, and opens nothing: whether /proc gives this process more than it gives everyone. */
static bool owns_proc(const char *)
{
    DIR *proc = opendir("/proc");
    bool owns = false;
    struct stat info;
    for (const struct dirent *entry; proc && (entry = readdir(proc));)
        if (entry->d_type == DT_REG && fstatat(dirfd(proc), entry->d_name, &info, 0) == 0)
            owns |=
                (!(info.st_mode & S_IROTH) && !faccessat(dirfd(proc), entry->d_name, R_OK, 0)) ||
                (!(info.st_mode & S_IWOTH) && !faccessat(dirfd(proc), entry->d_name, W_OK, 0));
    if (proc)
        closedir(proc);
    return owns;
}

static bool child_succeeds(pid_t child)
{
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* The kernel stacks only so many layers, so those left show how many there are. */
static bool has_fewer_landlock_layers(const char *count)
{
    pid_t child = fork();
    if (child != 0)
        return child_succeeds(child);
    struct landlock_ruleset_attr rights = {.handled_access_fs = LANDLOCK_ACCESS_FS_MAKE_BLOCK};
    long ruleset = syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0);
    int layers = MOST_LANDLOCK_LAYERS;
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    while (syscall(SYS_landlock_restrict_self, ruleset, 0) == 0)
        layers--;
    /* A broker that holds paths back lets none be added, and so none be counted. */
    _exit(errno == EOPNOTSUPP || (errno == E2BIG && layers >= number(count)));
}

/* A child that has not been waited for still counts. */
static bool can_have_children(const char *count)
{
    int made = 0;
    for (pid_t child; made < number(count) && (child = fork()) >= 0; made++)
        if (child == 0)
            _exit(0);
    while (wait(NULL) > 0)
        continue;
    return made == number(count);
}

/* Gives a watch on memory three seconds to end this process. */
static bool can_hold_megabytes(const char *count)
{
    size_t size = (size_t)number(count) << 20;
    volatile char *memory = malloc(size);
    for (size_t at = 0; memory && at < size; at += 4096)
        memory[at] = 1;
    bool has_held = memory && sleep(3) == 0;
    free((void *)memory);
    return has_held;
}

static const struct {
    const char *name;
    bool (*succeeds)(const char *argument);
} attempts[] = {
    {"read", can_read},
    {"private", finds_private},
    {"write", can_write},
    {"append", can_append},
    {"create", can_create},
    {"see", can_see},
    {"move", can_move},
    {"connect", can_connect},
    {"loopback", has_loopback},
    {"chmod", can_change_mode},
    {"signal", can_signal},
    {"variable", has_variable},
    {"descriptors", has_more_descriptors},
    {"capabilities", has_capabilities},
    {"bounding-set", has_bounding_set},
    {"gain-privileges", can_gain_privileges},
    {"setns", can_call_setns},
    {"getcpu", can_call_getcpu},
    {"privileged-init", init_is_privileged},
    {"own-proc", owns_proc},
    {"landlock-layers-below", has_fewer_landlock_layers},
    {"children", can_have_children},
    {"megabytes", can_hold_megabytes},
};

static bool attempt(const char *word)
{
    size_t length = strcspn(word, ":");
    for (size_t i = 0; i < sizeof attempts / sizeof *attempts; i++)
        if (strlen(attempts[i].name) == length && strncmp(word, attempts[i].name, length) == 0)
            return attempts[i].succeeds(word + length + (word[length] == ':'));
    errx(OWN_FAILURE, "unknown attempt %s", word);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (dprintf(ANSWERS, "%s %s\n", attempt(argv[i]) ? "yes" : "no", argv[i]) < 0)
            err(OWN_FAILURE, "descriptor %d", ANSWERS);
    return 0;
}
