#include "monitor/plan/trace_filter.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/syscall.h>

#include "base/syscall_names.h"
#include "policy/keys/lists.h"
#include "sandbox/filters.h"

#define ADD(code, ...) PUSH(*(code), (struct sock_filter)__VA_ARGS__)
#define IGNORED SECCOMP_RET_ERRNO /* with 0, so the call seems to succeed */
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

static const Filter *const known_lists[FILTER_KINDS] = {
    [FILTER_NO_SETGID] = &filter_no_setgid,
    [FILTER_NESTED_PINNED] = &filter_nested_pinned,
    [FILTER_NESTED_ROOT] = &filter_nested_root,
    [FILTER_STRICT] = &filter_strict,
    [FILTER_DEFAULT] = &filter_default,
    [FILTER_NESTED] = &filter_nested,
    [FILTER_LANDLOCK_ONLY_ROOT] = &filter_landlock_only_root,
};

/* Made before the monitor has the listener, so nobody could answer them. */
static const char handing_over[] = "sendmsg poll ppoll brk mmap munmap mremap mprotect madvise";

static void add_refusal(FilterCode *code, int number, int error)
{
    ADD(code, BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, 0, 1));
    ADD(code, BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (uint32_t)error));
}

/* The allow-list has already refused other architectures. */
static Filter denying(Strings names)
{
    FilterCode code = {0};
    ADD(&code, LOAD(nr));
    EACH (name, names) {
        int number = syscall_number(*name);
        if (number >= 0)
            add_refusal(&code, number, syscall_denial_errno(number));
    }
    ADD(&code, BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
    return (Filter){code.at, (unsigned short)code.count};
}

static Strings denied_names(const Sandbox *sandbox)
{
    Strings names = list_texts(sandbox->grant->granted.deny_syscalls);
    EACH (name, sandbox->denied_syscalls)
        PUSH(names, *name);
    return names;
}

bool trace_filter_is_wanted(const Sandbox *sandbox)
{
    return sandbox->needs.is_traced || (sandbox->needs.missing_arguments.count &&
                                        sandbox->grant->granted.syscalls != SYSCALLS_NESTED);
}

bool trace_filter_can_stand_in(const Sandbox *sandbox)
{
    Strings needed = text_split(handing_over, " "), denied = denied_names(sandbox);
    EACH (name, needed)
        if (strings_have(denied, *name))
            return false;
    for (size_t kind = 0; kind < FILTER_KINDS; kind++)
        if (sandbox->spec.filters[kind] && !known_lists[kind])
            return false;
    return true;
}

Filters trace_filter_lists(const Sandbox *sandbox)
{
    const SandboxSpec *spec = &sandbox->spec;
    bool stands_in = spec->defers_filters && trace_filter_can_stand_in(sandbox);
    Filters lists = {0};
    for (size_t kind = 0; stands_in && kind < FILTER_KINDS; kind++)
        if (spec->filters[kind] && known_lists[kind])
            PUSH(lists, *known_lists[kind]);
    if (trace_filter_is_wanted(sandbox) && spec->setup == SETUP_BROKERED)
        PUSH(lists, *filter_trapping(spec->has_host_network, spec->outer_uid == 0));
    if (stands_in && lists.count)
        PUSH(lists, denying(denied_names(sandbox)));
    return lists;
}

/* The instructions that the build makes. Any other refuses the call. */
static uint32_t run_filter(const Filter *filter, const struct seccomp_data *call)
{
    uint32_t held = 0;
    for (size_t at = 0; at < filter->length; at++) {
        struct sock_filter step = filter->code[at];
        if (step.code == (BPF_RET | BPF_K))
            return step.k;
        if (step.code == (BPF_LD | BPF_W | BPF_ABS) && step.k <= sizeof *call - sizeof held)
            memcpy(&held, (const char *)call + step.k, sizeof held);
        else if (step.code == (BPF_ALU | BPF_AND | BPF_K))
            held &= step.k;
        else if (step.code == (BPF_JMP | BPF_JA))
            at += step.k;
        else if (step.code == (BPF_JMP | BPF_JEQ | BPF_K))
            at += held == step.k ? step.jt : step.jf;
        else if (step.code == (BPF_JMP | BPF_JGT | BPF_K))
            at += held > step.k ? step.jt : step.jf;
        else if (step.code == (BPF_JMP | BPF_JGE | BPF_K))
            at += held >= step.k ? step.jt : step.jf;
        else
            break;
    }
    return SECCOMP_RET_ERRNO | ENOSYS;
}

/* As in the kernel, the last list to refuse chooses the errno. */
int trace_filter_judge(Filters lists, const struct seccomp_data *call)
{
    int error = 0;
    EACH (list, lists) {
        uint32_t verdict = run_filter(list, call);
        if (verdict != SECCOMP_RET_ALLOW && verdict != SECCOMP_RET_USER_NOTIF && verdict != IGNORED)
            error = verdict & SECCOMP_RET_DATA ? (int)(verdict & SECCOMP_RET_DATA) : ENOSYS;
    }
    return error;
}

bool trace_filter_is_for_broker(Filters lists, const struct seccomp_data *call)
{
    EACH (list, lists)
        if (run_filter(list, call) == SECCOMP_RET_USER_NOTIF)
            return true;
    return false;
}

const char *trace_filter_level(const struct seccomp_data *call)
{
    static const char *const levels[] = {"strict", "default", "nested"};
    const Filter *filters[] = {&filter_strict, &filter_default, &filter_nested};
    for (size_t i = 0; i < COUNT(levels); i++)
        if (run_filter(filters[i], call) == SECCOMP_RET_ALLOW)
            return levels[i];
    return NULL;
}

/* The C library tries clone3 for every thread, and falls back. A second listener could let the
 * reported calls through once the monitor's has closed; until then the kernel says EBUSY too. */
static void add_unreported(FilterCode *code, Filters lists)
{
    static const int probes[] = {SYS_clone3, SYS_openat2};
    ADD(code, LOAD(nr));
    for (size_t i = 0; i < COUNT(probes); i++)
        if (trace_filter_judge(lists, &(struct seccomp_data){probes[i], seccomp_arch_native()}))
            add_refusal(code, probes[i], ENOSYS);
    ADD(code, BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_seccomp, 0, 3));
    ADD(code, LOAD(args[1]));
    ADD(code, BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, SECCOMP_FILTER_FLAG_NEW_LISTENER, 0, 1));
    ADD(code, BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EBUSY));
}

/* What the list allows goes on to the next one. */
static void add_reporting(FilterCode *code, const Filter *list)
{
    for (uint32_t at = 0; at < list->length; at++) {
        struct sock_filter step = list->code[at];
        if (BPF_CLASS(step.code) != BPF_RET || step.k == IGNORED)
            PUSH(*code, step);
        else if (step.k == SECCOMP_RET_ALLOW)
            ADD(code, BPF_STMT(BPF_JMP | BPF_JA, list->length - at - 1));
        else
            ADD(code, BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
    }
}

FilterCode trace_filter_build(Filters lists, Tracing tracing)
{
    const Filter *last = tracing == TRACE_CALLS ? &filter_trace : &filter_trace_datagrams;
    FilterCode code = {0};
    if (!lists.count)
        return code;
    add_unreported(&code, lists);
    EACH (list, lists)
        add_reporting(&code, list);
    for (size_t at = 0; at < last->length; at++)
        PUSH(code, last->code[at]);
    return code;
}
