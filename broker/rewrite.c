#include "broker/rewrite.h"

#include <elf.h>
#include <errno.h>
#include <linux/ptrace.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include "base/arena.h"

enum {
    RESTART = 513, /* the kernel's ERESTARTNOINTR, which the thread never sees */
    RED_ZONE = 128,
    ROOM_ON_ANY_STACK = 256,
    STACK_END_MARGIN = 64 << 10,
    DEEPEST_STACK = 1 << 30,
    STOP_INTERRUPTED = SIGTRAP | PTRACE_EVENT_STOP << 8,
    STOP_EXECUTED = SIGTRAP | PTRACE_EVENT_EXEC << 8,
    STOP_AT_CALL = SIGTRAP | 0x80,
};

typedef struct {
    Call call; /* thread 0 if the slot is free */
    Rewrite rewrite;
    bool has_entered;
    uint64_t far_start, far_end; /* its part of the room at the end of the main stack */
} Traced;

static Traced threads[4096];
static size_t used;

static bool trace(long request, pid_t thread, uintptr_t address, uintptr_t data)
{
    return syscall(SYS_ptrace, request, thread, address, data) >= 0;
}

Rewrite rewrite_begin(const Call *call)
{
    Rewrite rewrite = {0};
    memcpy(rewrite.arguments, call->arguments, sizeof rewrite.arguments);
    return rewrite;
}

uint64_t rewrite_add(Rewrite *rewrite, const void *bytes, size_t length)
{
    size_t offset = rewrite->memory.length;
    buffer_add(&rewrite->memory, bytes, length);
    buffer_add(&rewrite->memory, &(uint64_t){0}, -length % sizeof(uint64_t));
    return offset;
}

void rewrite_argument(Rewrite *rewrite, int index, const void *bytes, size_t length)
{
    rewrite->arguments[index] = rewrite_add(rewrite, bytes, length);
    rewrite->moved |= 1U << index;
}

static Traced *find(pid_t thread)
{
    for (Traced *traced = threads; traced < threads + used; traced++)
        if (traced->call.thread == thread)
            return traced;
    return !thread && used < COUNT(threads) ? &threads[used++] : NULL;
}

static void release(Rewrite *rewrite)
{
    buffer_free(&rewrite->memory);
    buffer_free(&rewrite->pointers);
}

int rewrite_call(const Call *call, Rewrite *rewrite)
{
    Traced *traced = find(call->thread); /* left from a thread that another's exec has ended */
    traced = traced ? traced : find(0);
    if (!traced ||
        !trace(PTRACE_SEIZE, call->thread, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC) ||
        !trace(PTRACE_INTERRUPT, call->thread, 0, 0)) {
        release(rewrite);
        return traced ? CALL_CONTINUES : -ENOMEM;
    }
    release(&traced->rewrite);
    *traced = (Traced){*call, *rewrite};
    return -RESTART;
}

static bool set_arguments(pid_t thread, const uint64_t values[6], bool has_returned)
{
    struct user_regs_struct all;
    struct iovec place = {&all, sizeof all};
    if (!trace(PTRACE_GETREGSET, thread, NT_PRSTATUS, (uintptr_t)&place))
        return false;
#ifdef __x86_64__
    typeof(all.rdi) *registers[] = {&all.rdi, &all.rsi, &all.rdx, &all.r10, &all.r8, &all.r9};
    for (size_t i = 0; i < COUNT(registers); i++)
        *registers[i] = values[i];
    (void)has_returned;
#else
    for (size_t i = has_returned; i < 6; i++) /* the first also takes the result */
        all.regs[i] = values[i];
#endif
    return trace(PTRACE_SETREGSET, thread, NT_PRSTATUS, (uintptr_t)&place);
}

/* The first gap that no other call in progress uses. */
static void reserve_far_room(Traced *traced)
{
    uint64_t start = STACK_END_MARGIN, length = (traced->rewrite.memory.length + 15) / 16 * 16;
    for (size_t i = 0; i < used; i++) {
        const Traced *other = &threads[i];
        if (other->call.thread && other->far_start < start + length && start < other->far_end)
            start = other->far_end, i = SIZE_MAX;
    }
    traced->far_start = start;
    traced->far_end = start + length;
}

/* Below the thread's stack. But one that a runtime has made, as Go does, may end just there, so
 * more than a little goes where the main stack would end if it grew to its limit. 0 for nowhere. */
static uint64_t choose_place(Traced *traced, uint64_t stack)
{
    size_t length = traced->rewrite.memory.length;
    struct rlimit limit;
    if (length <= ROOM_ON_ANY_STACK)
        return stack - RED_ZONE - length;
    uint64_t top = call_stat_field(&traced->call, STAT_ENVIRONMENT_END) & ~UINT64_C(15);
    if (!top || prlimit(traced->call.thread, RLIMIT_STACK, NULL, &limit) < 0)
        return 0;
    uint64_t depth = MIN(limit.rlim_cur, DEEPEST_STACK) & ~UINT64_C(15);
    if (stack > top - depth && stack < top)
        return stack - RED_ZONE - length;
    reserve_far_room(traced);
    return traced->far_end < depth / 2 ? top - depth + traced->far_start : 0;
}

/* A word at a time, since only this way of writing grows a stack. */
static bool put(pid_t thread, uint64_t base, const Rewrite *rewrite)
{
    uint64_t *words = (void *)rewrite->memory.data;
    const size_t *pointers = (const void *)rewrite->pointers.data;
    for (size_t i = 0; i < rewrite->pointers.length / sizeof *pointers; i++)
        words[pointers[i] / sizeof *words] += base;
    for (size_t i = 0; i < rewrite->memory.length / sizeof *words; i++)
        if (!trace(PTRACE_POKEDATA, thread, base + i * sizeof *words, words[i]))
            return false;
    return true;
}

/* Where there is no room, the call fails with EFAULT. */
static bool enter(Traced *traced)
{
    Rewrite *rewrite = &traced->rewrite;
    pid_t thread = traced->call.thread;
    struct ptrace_syscall_info now;
    if (!trace(PTRACE_GET_SYSCALL_INFO, thread, sizeof now, (uintptr_t)&now) ||
        now.op != PTRACE_SYSCALL_INFO_ENTRY ||
        memcmp(now.entry.args, traced->call.arguments, sizeof now.entry.args) != 0)
        return false;
    uint64_t base = choose_place(traced, now.stack_pointer) & ~UINT64_C(15);
    bool is_put = base && put(thread, base, rewrite);
    for (size_t i = 0; i < COUNT(rewrite->arguments); i++)
        if (rewrite->moved >> i & 1)
            rewrite->arguments[i] = is_put ? base + rewrite->arguments[i] : 0;
    return traced->has_entered = set_arguments(thread, rewrite->arguments, false);
}

/* A thread that has executed a program goes by its leader's number. */
static Traced *find_stopped(pid_t thread, int stop)
{
    unsigned long former = (unsigned long)thread;
    if (stop == STOP_EXECUTED)
        trace(PTRACE_GETEVENTMSG, thread, 0, (uintptr_t)&former);
    return find((pid_t)former);
}

/* The thread stops when it is interrupted, when it enters the call again, and when it leaves it. At
 * any other stop it is let go with its signal; its call is then trapped anew. */
bool rewrite_attend(const siginfo_t *event)
{
    bool has_stopped = event->si_code == CLD_TRAPPED;
    pid_t thread = event->si_pid;
    int stop = has_stopped ? event->si_status : 0;
    Traced *traced = find_stopped(thread, stop);
    if (!traced)
        return false;
    if (stop == STOP_INTERRUPTED || (stop == STOP_AT_CALL && !traced->has_entered && enter(traced)))
        return trace(PTRACE_SYSCALL, thread, 0, 0), true;
    if (stop == STOP_AT_CALL && traced->has_entered)
        set_arguments(thread, traced->call.arguments, true);
    trace(PTRACE_DETACH, thread, 0, stop < NSIG ? (uintptr_t)stop : 0);
    release(&traced->rewrite);
    traced->call.thread = 0;
    return has_stopped;
}
