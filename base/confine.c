#include "base/confine.h"

#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>
#include <sys/capability.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"

int confine_load_filter(const Filter *filter, unsigned long flags)
{
    struct sock_fprog program = {filter->length, (struct sock_filter *)filter->code};
    /* Without this flag, kernels before 5.16 slow the process down with speculation barriers. */
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}

RulesetAttributes confine_landlock_everything(int abi)
{
    static const int file_rights_by_abi[] = {0, 13, 14, 15, 15, 16, 16, 16, 16, 17};
    int count = file_rights_by_abi[MIN((size_t)abi, COUNT(file_rights_by_abi) - 1)];
    return (RulesetAttributes){(1ULL << count) - 1, abi >= 4 ? 3 : 0, abi >= 6 ? 3 : 0};
}

static bool holds_none(void)
{
    cap_t held = cap_get_proc(), none = cap_init();
    bool is_empty = held && none && cap_compare(held, none) == 0;
    cap_free(held);
    cap_free(none);
    return is_empty;
}

/* Nothing, not even being root, brings a capability back after this. The bits are the low eight,
 * each with its lock; keeping capabilities is off. */
static bool lock_bounds(void)
{
    for (cap_value_t bit = 0; bit < cap_max_bits(); bit++)
        if (prctl(PR_CAPBSET_DROP, bit, 0, 0, 0) < 0)
            return false;
    return prctl(PR_SET_SECUREBITS, 0xff & ~SECBIT_KEEP_CAPS, 0, 0, 0) == 0;
}

/* The bounds take CAP_SETPCAP. For others, no_new_privs keeps an exec from bringing anything back.
 * The ambient set empties with the permitted one. */
bool confine_drop_capabilities(void)
{
    cap_t held = cap_get_proc();
    cap_flag_value_t may_bound = CAP_CLEAR;
    bool is_dropped = held && cap_get_flag(held, CAP_SETPCAP, CAP_EFFECTIVE, &may_bound) == 0 &&
                      (!may_bound || lock_bounds()) && cap_clear(held) == 0 &&
                      cap_set_proc(held) == 0;
    cap_free(held);
    return (is_dropped && holds_none()) || fail("some capabilities are still held");
}
