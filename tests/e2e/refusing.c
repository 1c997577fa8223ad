/* usage: refusing clone|mount|fsopen|landlock COMMAND...
 * Runs COMMAND behind a seccomp filter that answers EPERM to that call, as a stricter host would.
 * clone is refused only when it asks for a user namespace. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static const struct {
    const char *name;
    uint32_t number, flags;
} calls[] = {
    {"clone", SYS_clone, CLONE_NEWUSER},
    {"mount", SYS_mount, 0},
    {"fsopen", SYS_fsopen, 0},
    {"landlock", SYS_landlock_create_ruleset, 0},
};

static int refuse(uint32_t number, uint32_t flags)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, flags),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, flags, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT(code), code};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char **argv)
{
    errno = EINVAL;
    for (size_t i = 0; argc > 2 && i < COUNT(calls); i++)
        if (strcmp(argv[1], calls[i].name) == 0 && refuse(calls[i].number, calls[i].flags) == 0)
            execvp(argv[2], argv + 2);
    perror("refusing");
    return 255;
}
