/* usage: inject LOG list COMMAND...
 *        inject LOG fail THREAD CALL NTH ERRNO COMMAND...
 *        inject LOG swap THREAD CALL NTH PATH PATH COMMAND...
 * Follows cordon until the command that it confines has been executed. At the NTH use of system
 * call number CALL by one thread, it fails that call, or first exchanges two paths. Threads and
 * processes are numbered together from 0, in order of birth.
 * With FOLLOW_BROKER set, the broker is followed further, and `list` has only its later calls.
 * LOG gets "THREAD CALL NTH STACK_DEPTH PATH" for that call, or with `list` for every call. */
#include <ctype.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OWN_FAILURE = 255, MOST_THREADS = 32, MOST_CALLS = 1024, CALL_STOP = SIGTRAP | 0x80 };

typedef struct {
    pid_t id;
    uint64_t first_stack;
    long uses[MOST_CALLS];
    bool is_failing;
} Thread;

static Thread threads[MOST_THREADS];
static struct {
    enum { LIST, FAIL, SWAP } action;
    long thread, call, nth, error;
    char **paths;
    FILE *log;
    bool has_begun, is_over, follows_broker;
    pid_t broker; /* once the command runs */
} order;

static Thread *thread_with(pid_t id)
{
    for (Thread *thread = threads; thread < threads + MOST_THREADS; thread++) {
        thread->id = thread->id ? thread->id : id;
        if (thread->id == id)
            return thread;
    }
    errx(OWN_FAILURE, "too many threads");
}

/* On entry this keeps the kernel from making the call, and on exit it sets the result. */
static void cancel_call(pid_t id, long error)
{
    struct user_regs_struct registers;
    struct iovec all = {&registers, sizeof registers};
    if (ptrace(PTRACE_GETREGSET, id, NT_PRSTATUS, &all) < 0)
        err(OWN_FAILURE, "cannot read the registers");
#ifdef __x86_64__
    registers.orig_rax = ~0ULL;
    registers.rax = (uint64_t)-error;
#else
    ptrace(PTRACE_SETREGSET, id, NT_ARM_SYSTEM_CALL, &(struct iovec){&(int){-1}, sizeof(int)});
    registers.regs[0] = (uint64_t)-error;
#endif
    if (ptrace(PTRACE_SETREGSET, id, NT_PRSTATUS, &all) < 0)
        err(OWN_FAILURE, "cannot write the registers");
}

static bool read_text(pid_t id, uint64_t address, char *text, size_t size)
{
    struct iovec from = {(void *)address, size - 1}; // NOLINT(performance-no-int-to-ptr)
    memset(text, 0, size);
    process_vm_readv(id, &(struct iovec){text, size - 1}, 1, &from, 1, 0);
    for (const char *next = text; *next; next++)
        if (!isgraph((unsigned char)*next))
            return false;
    return *text != '\0';
}

static void log_call(const Thread *thread, const struct __ptrace_syscall_info *info)
{
    char path[256];
    bool has_path = read_text(thread->id, info->entry.args[0], path, sizeof path) ||
                    read_text(thread->id, info->entry.args[1], path, sizeof path);
    fprintf(order.log, "%td %ld %ld %ld %s\n", thread - threads, (long)info->entry.nr,
            thread->uses[info->entry.nr], (long)(thread->first_stack - info->stack_pointer),
            has_path ? path : "-");
}

static void on_call(Thread *thread)
{
    struct __ptrace_syscall_info info = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, thread->id, sizeof info, &info);
    if (thread->is_failing) {
        cancel_call(thread->id, order.error);
        order.is_over = true;
    }
    if (order.is_over || (order.broker && thread->id != order.broker) ||
        info.op != PTRACE_SYSCALL_INFO_ENTRY || info.entry.nr >= MOST_CALLS)
        return;
    thread->first_stack = thread->first_stack ? thread->first_stack : info.stack_pointer;
    bool is_chosen =
        ++thread->uses[info.entry.nr] == order.nth && (long)info.entry.nr == order.call;
    if (is_chosen || (order.action == LIST && (order.broker || !order.follows_broker)))
        log_call(thread, &info);
    thread->is_failing = is_chosen && order.action == FAIL;
    order.is_over = is_chosen && order.action == SWAP;
    if (thread->is_failing)
        cancel_call(thread->id, order.error);
    if (order.is_over &&
        renameat2(AT_FDCWD, order.paths[0], AT_FDCWD, order.paths[1], RENAME_EXCHANGE) < 0)
        err(OWN_FAILURE, "cannot exchange %s and %s", order.paths[0], order.paths[1]);
}

/* cordon's other processes are executed too, under the names of their roles. */
static bool is_cordons_own(pid_t id)
{
    char path[64], name[64] = "";
    snprintf(path, sizeof path, "/proc/%d/cmdline", id);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || read(file, name, sizeof name - 1) < 0)
        err(OWN_FAILURE, "%s", path);
    close(file);
    return strcmp(name, "sandbox-init") == 0 || strncmp(name, "cordon-", strlen("cordon-")) == 0;
}

static pid_t parent_of(pid_t id)
{
    char path[64], status[512] = "";
    snprintf(path, sizeof path, "/proc/%d/status", id);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    const char *line = read(file, status, sizeof status - 1) > 0 ? strstr(status, "PPid:") : NULL;
    if (!line)
        err(OWN_FAILURE, "%s", path);
    close(file);
    return (pid_t)strtol(line + strlen("PPid:"), NULL, 10);
}

static void on_stop(Thread *thread, int signal, int event)
{
    if (event == PTRACE_EVENT_EXEC && order.has_begun && !is_cordons_own(thread->id)) {
        order.broker = order.follows_broker ? parent_of(thread->id) : 0;
        order.is_over |= !order.broker;
        ptrace(PTRACE_DETACH, thread->id, 0, 0);
        return;
    }
    order.has_begun |= event == PTRACE_EVENT_EXEC;
    if (signal == CALL_STOP)
        on_call(thread);
    bool is_followed = order.has_begun && !order.is_over &&
                       (order.action == LIST || thread - threads == order.thread);
    /* A tracee is born with a SIGSTOP. */
    bool is_for_tracer = event || signal == CALL_STOP || signal == SIGSTOP;
    ptrace(is_followed ? PTRACE_SYSCALL : PTRACE_CONT, thread->id, 0, is_for_tracer ? 0 : signal);
}

/* Returns only when all of cordon's processes are gone, so one that stays shows as a hang. */
static int follow(pid_t first)
{
    int status, result = OWN_FAILURE;
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    if (waitpid(first, &status, 0) < 0 || ptrace(PTRACE_SETOPTIONS, first, 0, options) < 0)
        err(OWN_FAILURE, "cannot trace");
    on_stop(thread_with(first), SIGSTOP, 0);
    for (pid_t id; (id = waitpid(-1, &status, __WALL)) > 0;) {
        if (WIFSTOPPED(status))
            on_stop(thread_with(id), WSTOPSIG(status), status >> 16);
        else if (id == first)
            result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return result;
}

/* Returns the command. */
static char **read_order(int count, char **words)
{
    static const struct {
        const char *name;
        int words_before_command;
    } actions[] = {[LIST] = {"list", 3}, [FAIL] = {"fail", 7}, [SWAP] = {"swap", 8}};
    long *numbers[] = {&order.thread, &order.call, &order.nth, &order.error};
    for (order.action = LIST; order.action <= SWAP; order.action++) {
        int before = actions[order.action].words_before_command;
        if (count <= before || strcmp(words[2], actions[order.action].name) != 0)
            continue;
        for (int i = 0; order.action != LIST && i < 4; i++)
            *numbers[i] = strtol(words[3 + i], NULL, 10);
        order.paths = words + before - 2;
        order.log = fopen(words[1], "we");
        if (!order.log)
            err(OWN_FAILURE, "%s", words[1]);
        return words + before;
    }
    errx(OWN_FAILURE, "unknown action, or too few arguments");
}

int main(int argc, char **argv)
{
    char **command = read_order(argc, argv);
    order.follows_broker = getenv("FOLLOW_BROKER");
    pid_t first = fork();
    if (first == 0 && ptrace(PTRACE_TRACEME, 0, 0, 0) == 0 && raise(SIGSTOP) == 0)
        execvp(command[0], command);
    if (first <= 0)
        err(OWN_FAILURE, "cannot start %s", command[0]);
    return follow(first);
}
