#include "base/syscall_names.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/syscall.h>

#include "base/text.h"

#ifdef __x86_64__
#define ON_X86_64(number) number
#else
#define ON_X86_64(number) (-2)
#endif

/* Since libseccomp 2.5.0. From 424 on, every architecture has the same numbers. */
/* clang-format off */
static const struct {
    const char *name;
    int number;
} recent[] = {
    {"uretprobe", ON_X86_64(335)}, {"uprobe", ON_X86_64(336)},
    {"close_range", 436}, {"openat2", 437}, {"pidfd_getfd", 438}, {"faccessat2", 439},
    {"process_madvise", 440}, {"epoll_pwait2", 441}, {"mount_setattr", 442}, {"quotactl_fd", 443},
    {"landlock_create_ruleset", 444}, {"landlock_add_rule", 445}, {"landlock_restrict_self", 446},
    {"memfd_secret", 447}, {"process_mrelease", 448}, {"futex_waitv", 449},
    {"set_mempolicy_home_node", 450}, {"cachestat", 451}, {"fchmodat2", SYSCALL_FCHMODAT2},
    {"map_shadow_stack", 453}, {"futex_wake", 454}, {"futex_wait", 455}, {"futex_requeue", 456},
    {"statmount", 457}, {"listmount", 458}, {"lsm_get_self_attr", 459}, {"lsm_set_self_attr", 460},
    {"lsm_list_modules", 461}, {"mseal", 462}, {"setxattrat", 463}, {"getxattrat", 464},
    {"listxattrat", 465}, {"removexattrat", 466}, {"open_tree_attr", 467}, {"file_getattr", 468},
    {"file_setattr", 469}, {"listns", 470}, {"rseq_slice_yield", 471}, {"fchroot", 472},
};
/* clang-format on */

int syscall_number(const char *name)
{
    for (size_t i = 0; i < COUNT(recent); i++)
        if (text_equal(recent[i].name, name))
            return recent[i].number;
    return seccomp_syscall_resolve_name(name);
}

bool syscall_is_known(const char *name)
{
    return syscall_number(name) != __NR_SCMP_ERROR;
}

const char *syscall_name(int number)
{
    for (size_t i = 0; i < COUNT(recent); i++)
        if (recent[i].number == number)
            return recent[i].name;
    char *known = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
    const char *name = known ? text_format("%s", known) : text_format("%d", number);
    free(known);
    return name;
}

int syscall_denial_errno(int number)
{
    return number == SYS_clone3 || number == SYS_openat2 ? ENOSYS : EPERM;
}
