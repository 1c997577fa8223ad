/* The programs of overhead.py.
 *
 * usage: overhead time COMMAND...     prints the seconds that COMMAND takes
 *        overhead filter COMMAND...   runs it under a seccomp filter that allows everything
 *        overhead landlock COMMAND... the same, and a Landlock rule that allows reading everything
 *        overhead bytes|files         makes a great many cheap system calls */
#include <err.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BYTE_ROUNDS = 500000, FILE_ROUNDS = 50000 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int time_command(char **command)
{
    double start = now();
    int status = 0;
    pid_t child = fork();
    if (child == 0 && execvp(*command, command) < 0)
        err(1, "%s", *command);
    if (child < 0 || waitpid(child, &status, 0) < 0 || status)
        errx(1, "%s failed", *command);
    printf("%f\n", now() - start);
    return 0;
}

static int allow_everything(char **command, int with_landlock)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct landlock_ruleset_attr handled = {LANDLOCK_ACCESS_FS_READ_FILE};
    struct landlock_path_beneath_attr rule = {LANDLOCK_ACCESS_FS_READ_FILE, open("/", O_PATH)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                &(struct sock_fprog){1, &allow}))
        err(1, "seccomp");
    long ruleset =
        with_landlock ? syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0) : -1;
    if (with_landlock &&
        (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) ||
         syscall(SYS_landlock_restrict_self, ruleset, 0)))
        err(1, "Landlock");
    execvp(*command, command);
    err(1, "%s", *command);
}

static int copy_bytes(void)
{
    int from = open("/dev/zero", O_RDONLY), to = open("/dev/null", O_WRONLY);
    char byte;
    for (int round = 0; round < BYTE_ROUNDS; round++)
        if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
            err(1, "copying");
    return 0;
}

static int open_files(void)
{
    char text[256];
    struct stat info;
    for (int round = 0; round < FILE_ROUNDS; round++) {
        int fd = open("overhead.c", O_RDONLY);
        if (fd < 0 || fstat(fd, &info) < 0 || read(fd, text, sizeof text) < 0 || close(fd) < 0)
            err(1, "overhead.c");
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 2)
        return strcmp(argv[1], "bytes") == 0 ? copy_bytes() : open_files();
    if (argc < 3)
        errx(2, "see the usage in overhead.c");
    return strcmp(argv[1], "time") == 0
               ? time_command(argv + 2)
               : allow_everything(argv + 2, strcmp(argv[1], "landlock") == 0);
}
