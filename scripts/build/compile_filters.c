/* Compiles system call lists to BPF at build time, because libseccomp needs longer for one list
 * than cordon does for a whole launch. profiles/syscalls/common.list describes the format.
 *
 * usage: compile_filters ARCH FOLDER LIST... > filters.c */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_WORDS = 32, MAX_TESTS = 4, MAX_CALLS = 1024, LONGEST_JUMP = 255 };

/* libseccomp compiles the check of the architecture and every rule that is not a plain `allow`.
 * What passes those meets the allow-list. */
typedef struct {
    scmp_filter_ctx exceptions;
    bool allows[MAX_CALLS], has_allowances;
} Filter;

typedef struct {
    uint32_t action;
    char **calls, **tests;
    struct scmp_arg_cmp chosen[MAX_TESTS];
} Rule;

static const char *arch, *folder;

static scmp_filter_ctx new_context(void)
{
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_ALLOW);
    uint32_t wanted = seccomp_arch_resolve_name(arch);
    if (!context || (wanted != SCMP_ARCH_X86_64 && wanted != SCMP_ARCH_AARCH64))
        errx(1, "cordon supports x86_64 and aarch64, not %s", arch);
    if (wanted != seccomp_arch_native() &&
        (seccomp_arch_add(context, wanted) || seccomp_arch_remove(context, SCMP_ARCH_NATIVE)))
        errx(1, "cannot switch to %s", arch);
    /* The i386 and x32 entry points count as foreign architectures. */
    if (seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)) ||
        seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, 2))
        errx(1, "libseccomp 2.5 or later is needed");
    return context;
}

/* Negative for an optional call that libseccomp does not know. */
static int number_of(const char *call, uint32_t on_arch)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(call, "?"), call);
    int number = seccomp_syscall_resolve_name_arch(on_arch, name);
    if (number == __NR_SCMP_ERROR && !strchr(call, '?'))
        errx(1, "unknown call %s", call);
    return number;
}

static void add_calls(scmp_filter_ctx context, const Rule *rule, unsigned test_count)
{
    for (char **call = rule->calls; *call; call++) {
        int number = number_of(*call, SCMP_ARCH_NATIVE);
        if (number != __NR_SCMP_ERROR &&
            seccomp_rule_add_array(context, rule->action, number, test_count, rule->chosen))
            errx(1, "cannot add a rule for %s", *call);
    }
}

static void allow_calls(Filter *filter, char **calls)
{
    filter->has_allowances = true;
    for (; *calls; calls++) {
        int number = number_of(*calls, seccomp_arch_resolve_name(arch));
        if (number >= 0 && number < MAX_CALLS - 1)
            filter->allows[number] = true;
    }
}

/* Adds the rule once for every combination of its tests' alternatives. */
static void add_rule(scmp_filter_ctx context, Rule *rule, unsigned index)
{
    char *test = rule->tests[index];
    if (!test) {
        add_calls(context, rule, index);
        return;
    }
    if (index == MAX_TESTS || strncmp(test, "arg", 3) != 0)
        errx(1, "bad test %s", test);
    unsigned argument = (unsigned)strtoul(test + 3, &test, 10);
    uint64_t mask = *test == '&' ? strtoull(test + 1, &test, 0) : 0;
    for (uint64_t bit = 1; !*test && bit; bit <<= 1) {
        rule->chosen[index] = SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, bit, bit);
        if (mask & bit)
            add_rule(context, rule, index + 1);
    }
    enum scmp_compare compare = *test == '>'   ? SCMP_CMP_GT
                                : *test == '!' ? SCMP_CMP_NE
                                               : SCMP_CMP_EQ;
    while (*(test += strspn(test, "=!>,"))) {
        const char *start = test;
        uint64_t value = strtoull(start, &test, 0);
        if (test == start)
            errx(1, "bad test %s", rule->tests[index]);
        rule->chosen[index] = mask ? SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value)
                                   : SCMP_CMP(argument, compare, value, 0);
        add_rule(context, rule, index + 1);
    }
}

static uint32_t errno_action(const char *name)
{
    if (strcmp(name, "ENOTSUP") == 0)
        return SCMP_ACT_ERRNO(ENOTSUP);
    if (strcmp(name, "EBUSY") == 0)
        return SCMP_ACT_ERRNO(EBUSY);
    if (strcmp(name, "EPERM") != 0)
        errx(1, "unknown errno %s", name);
    return SCMP_ACT_ERRNO(EPERM);
}

static void read_list(Filter *filter, const char *name);

static void read_rule(Filter *filter, char **words)
{
    Rule rule = {.calls = words + 1};
    if (strcmp(words[0], "on") == 0) {
        if (strcmp(words[1], arch) == 0)
            read_rule(filter, words + 2);
        return;
    }
    if (strcmp(words[0], "include") == 0) {
        read_list(filter, words[1]);
        return;
    }
    if (strcmp(words[0], "allow") == 0) {
        allow_calls(filter, rule.calls);
        return;
    }
    if (strcmp(words[0], "refuse") == 0)
        rule.action = errno_action(*rule.calls++);

    else if (strcmp(words[0], "ignore") == 0)
        rule.action = SCMP_ACT_ERRNO(0);
    else if (strcmp(words[0], "notify") == 0)
        rule.action = SCMP_ACT_NOTIFY;
    else
        errx(1, "unknown rule %s", words[0]);
    for (rule.tests = rule.calls; *rule.tests && strcmp(*rule.tests, "if") != 0;)
        rule.tests++;
    if (*rule.tests)
        *rule.tests++ = NULL;
    add_rule(filter->exceptions, &rule, 0);
}

static void read_list(Filter *filter, const char *name)
{
    char path[4096], line[512];
    snprintf(path, sizeof path, "%s/%s.list", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        err(1, "%s", path);
    while (fgets(line, sizeof line, file)) {
        char *words[MAX_WORDS + 1] = {0}, *rest = NULL;
        for (size_t i = 0; i < MAX_WORDS; i++)
            words[i] = strtok_r(i ? NULL : line, " \n", &rest);
        if (words[0] && *words[0] != '#' && (!words[1] || words[MAX_WORDS - 1]))
            errx(1, "%s: a line that starts with %s has too few or too many words", path, words[0]);
        if (words[0] && *words[0] != '#')
            read_rule(filter, words);
    }
    fclose(file);
}

static void print_instruction(struct sock_filter code)
{
    printf("    {%#x, %u, %u, %#x},\n", code.code, code.jt, code.jf, code.k);
}

/* libseccomp would test each call by itself, and the kernel compiles a filter at every launch.
 * Testing where runs of allowed numbers begin and end takes a sixth of the instructions. */
static void print_allowances(const bool allows[MAX_CALLS])
{
    unsigned left = 0;
    for (unsigned number = 1; number < MAX_CALLS; number++)
        left += allows[number] != allows[number - 1];
    if (left > LONGEST_JUMP)
        errx(1, "an allow-list has too many gaps");
    print_instruction(
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)));
    for (unsigned number = 1; number < MAX_CALLS; number++) {
        if (allows[number] == allows[number - 1])
            continue;
        unsigned char to_verdict = (unsigned char)(--left + allows[number - 1]);
        print_instruction(
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, number, 0, to_verdict));
    }
    print_instruction((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SCMP_ACT_ERRNO(ENOSYS)));
    print_instruction((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SCMP_ACT_ALLOW));
}

/* With `falls_through`, where the program would allow a call it jumps past its own end. */
static void print_program(scmp_filter_ctx context, bool falls_through)
{
    static struct sock_filter code[BPF_MAXINSNS];
    int fd = memfd_create("bpf", 0);
    ssize_t size = fd < 0 || seccomp_export_bpf(context, fd) ? -1 : pread(fd, code, sizeof code, 0);
    if (size <= 0)
        errx(1, "cannot export a filter");
    uint32_t count = (uint32_t)((size_t)size / sizeof *code);
    for (uint32_t i = 0; i < count; i++) {
        if (falls_through && code[i].code == (BPF_RET | BPF_K) && code[i].k == SCMP_ACT_ALLOW)
            code[i] = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, count - i - 1);
        print_instruction(code[i]);
    }
    close(fd);
    seccomp_release(context);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: compile_filters ARCH FOLDER LIST...");
    arch = argv[1];
    folder = argv[2];
    seccomp_api_set(6); /* the building kernel's features do not matter */
    puts("#include \"base/confine.h\"");
    for (char **name = argv + 3; *name; name++) {
        Filter filter = {new_context()};
        read_list(&filter, *name);
        printf("static const struct sock_filter %s_code[] = {\n", *name);
        print_program(filter.exceptions, filter.has_allowances);
        if (filter.has_allowances)
            print_allowances(filter.allows);
        printf("};\nconst Filter filter_%s = {%s_code, sizeof %s_code / sizeof *%s_code};\n", *name,
               *name, *name, *name);
    }
    return fflush(stdout) != 0;
}
