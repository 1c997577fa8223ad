/* Compiles system call lists to BPF at build time, because libseccomp needs longer for one list
 * than cordon does for a whole launch. Its programs are also twice as long as these, and the kernel
 * compiles each at every launch, so it only supplies the calls' numbers.
 * profiles/syscalls/common.list describes the format.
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

enum { MAX_WORDS = 32, MAX_TESTS = 4, MAX_VALUES = 16, MAX_CALLS = 1024, MAX_RULES = 512 };
enum { LONGEST_JUMP = 255, LONGEST_CHAIN = 8, FIRST_X32_CALL = 0x40000000 };

/* Whether an argument equals one of the values, or exceeds it. With a mask only those bits count,
 * and otherwise all 64. */
typedef struct {
    uint32_t argument, mask, values[MAX_VALUES];
    size_t count;
    bool is_negated, is_greater;
} Test;

typedef struct {
    int call;
    uint32_t action;
    Test tests[MAX_TESTS];
    size_t count;
} Rule;

typedef struct {
    Rule rules[MAX_RULES];
    size_t count;
    bool allows[MAX_CALLS], has_allowances;
} List;

static const char *arch, *folder;

/* Negative for a call that this architecture lacks, or an optional one that libseccomp does. */
static int number_of(const char *call)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(call, "?"), call);
    int number = seccomp_syscall_resolve_name_arch(seccomp_arch_resolve_name(arch), name);
    if ((number == __NR_SCMP_ERROR && !strchr(call, '?')) || number >= MAX_CALLS - 1)
        errx(1, "unknown call %s", call);
    return number;
}

static uint32_t read_number(char **text)
{
    const char *start = *text;
    unsigned long long number = strtoull(start, text, 0);
    if (*text == start || number > UINT32_MAX)
        errx(1, "expected a number of 32 bits at '%s'", start);
    return (uint32_t)number;
}

static Test read_test(char *word)
{
    char *rest = word + strspn(word, "arg");
    Test test = {.argument = read_number(&rest)};
    if (*rest == '&') {
        rest++;
        test.mask = read_number(&rest);
    }
    if (test.mask && !*rest)
        return (Test){test.argument, test.mask, {0}, 1, .is_negated = true};
    test.is_negated = *rest == '!';
    test.is_greater = *rest == '>';
    while (test.count < MAX_VALUES && *(rest += strspn(rest, "=!>,")))
        test.values[test.count++] = read_number(&rest);
    if (*rest || !test.count || test.argument > 5 || strncmp(word, "arg", 3) != 0)
        errx(1, "bad test %s", word);
    return test;
}

static void allow_calls(List *list, char **calls)
{
    list->has_allowances = true;
    for (; *calls; calls++)
        if (number_of(*calls) >= 0)
            list->allows[number_of(*calls)] = true;
}

static void add_rules(List *list, uint32_t action, char **calls)
{
    Rule rule = {.action = action};
    char **end = calls;
    while (*end && strcmp(*end, "if") != 0)
        end++;
    for (char **word = end; *word && word[1]; word++) {
        if (rule.count == MAX_TESTS)
            errx(1, "too many tests before %s", word[1]);
        rule.tests[rule.count++] = read_test(word[1]);
    }
    for (; calls < end; calls++) {
        if (list->count == MAX_RULES)
            errx(1, "too many rules before %s", *calls);
        rule.call = number_of(*calls);
        list->rules[list->count++] = rule;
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

static void read_list(List *list, const char *name);

static void read_rule(List *list, char **words)
{
    if (strcmp(words[0], "on") == 0) {
        if (strcmp(words[1], arch) == 0)
            read_rule(list, words + 2);
    } else if (strcmp(words[0], "include") == 0) {
        read_list(list, words[1]);
    } else if (strcmp(words[0], "allow") == 0) {
        allow_calls(list, words + 1);
    } else if (strcmp(words[0], "refuse") == 0) {
        add_rules(list, errno_action(words[1]), words + 2);
    } else if (strcmp(words[0], "ignore") == 0) {
        add_rules(list, SCMP_ACT_ERRNO(0), words + 1);
    } else if (strcmp(words[0], "notify") == 0) {
        add_rules(list, SCMP_ACT_NOTIFY, words + 1);
    } else {
        errx(1, "unknown rule %s", words[0]);
    }
}

static void read_list(List *list, const char *name)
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
            read_rule(list, words);
    }
    fclose(file);
}

/* BPF jumps only forward, so a program is written from its end, and a label counts from there. */
typedef size_t Label;
static struct sock_filter program[BPF_MAXINSNS];
static size_t length;

static Label emit(struct sock_filter instruction)
{
    if (length == BPF_MAXINSNS)
        errx(1, "a filter is too long");
    program[length] = instruction;
    return length++;
}

static Label emit_return(uint32_t action)
{
    for (Label label = 0; label < length; label++)
        if (program[label].code == (BPF_RET | BPF_K) && program[label].k == action)
            return label;
    return emit((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action));
}

/* Leaves room for one more instruction on the way. */
static Label within_reach(Label label)
{
    size_t distance = length - label - 1;
    return distance < LONGEST_JUMP
               ? label
               : emit((struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, (uint32_t)distance));
}

static Label emit_jump(uint16_t test, uint32_t value, Label if_so, Label if_not)
{
    Label near_if_so = within_reach(if_so), near_if_not = within_reach(if_not);
    return emit((struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, value,
                                             (uint8_t)(length - near_if_so - 1),
                                             (uint8_t)(length - near_if_not - 1)));
}

/* It runs on into what was emitted last. */
static Label emit_load(size_t offset)
{
    return emit((struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset));
}

/* Both architectures keep an argument's low half first. */
static Label emit_test(const Test *test, Label passed, Label failed)
{
    size_t offset = offsetof(struct seccomp_data, args) + sizeof(uint64_t) * test->argument;
    Label match = test->is_negated ? failed : passed, miss = test->is_negated ? passed : failed;
    Label next = miss;
    for (size_t i = test->count; i-- > 0;)
        next = emit_jump(test->is_greater ? BPF_JGT : BPF_JEQ, test->values[i], match, next);
    if (test->mask && test->mask != UINT32_MAX)
        emit((struct sock_filter)BPF_STMT(BPF_ALU | BPF_AND | BPF_K, test->mask));
    Label low_half = emit_load(offset);
    if (test->mask)
        return low_half;
    emit_jump(BPF_JEQ, 0, low_half, test->is_greater ? match : miss);
    return emit_load(offset + sizeof(uint32_t));
}

/* The first rule that applies decides. */
static Label emit_verdict(const List *list, int call)
{
    bool is_allowed = list->allows[call] || !list->has_allowances;
    Label next = emit_return(is_allowed ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(ENOSYS));
    for (const Rule *rule = list->rules + list->count; rule-- > list->rules;) {
        if (rule->call != call)
            continue;
        Label start = emit_return(rule->action);
        for (size_t i = rule->count; i-- > 0;)
            start = emit_test(&rule->tests[i], start, next);
        next = start;
    }
    return next;
}

/* Neighbouring numbers with one verdict. */
typedef struct {
    uint32_t first;
    Label verdict;
} Span;

/* Halves down to short chains, whose jumps compile to less than a tree's leaves do. */
static Label emit_search(const Span *spans, size_t count)
{
    if (count == 1)
        return spans->verdict;
    size_t lower = count > LONGEST_CHAIN ? count / 2 : 1;
    Label above = emit_search(spans + lower, count - lower), below = emit_search(spans, lower);
    return emit_jump(BPF_JGE, spans[lower].first, above, below);
}

/* The i386 and x32 entry points are refused. -1 is the call that a tracer has cancelled. */
static void emit_program(const List *list)
{
    static Span spans[MAX_CALLS + 2];
    size_t count = 0;
    length = 0;
    Label unknown = emit_return(SCMP_ACT_ERRNO(ENOSYS));
    for (int call = 0; call < MAX_CALLS; call++) {
        Label verdict = emit_verdict(list, call);
        if (!count || spans[count - 1].verdict != verdict)
            spans[count++] = (Span){(uint32_t)call, verdict};
    }
    Label unlisted = spans[count - 1].verdict;
    spans[count++] = (Span){FIRST_X32_CALL, unknown};
    spans[count++] = (Span){UINT32_MAX, unlisted};
    emit_search(spans, count);
    Label by_number = emit_load(offsetof(struct seccomp_data, nr));
    emit_jump(BPF_JEQ, seccomp_arch_resolve_name(arch), by_number, unknown);
    emit_load(offsetof(struct seccomp_data, arch));
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: compile_filters ARCH FOLDER LIST...");
    arch = argv[1];
    folder = argv[2];
    if (strcmp(arch, "x86_64") != 0 && strcmp(arch, "aarch64") != 0)
        errx(1, "cordon supports x86_64 and aarch64, not %s", arch);
    puts("#include \"base/confine.h\"");
    for (char **name = argv + 3; *name; name++) {
        static List list;
        list = (List){0};
        read_list(&list, *name);
        emit_program(&list);
        printf("static const struct sock_filter %s_code[] = {\n", *name);
        for (const struct sock_filter *code = program + length; code-- > program;)
            printf("    {%#x, %u, %u, %#x},\n", code->code, code->jt, code->jf, code->k);
        printf("};\nconst Filter filter_%s = {%s_code, %zu};\n", *name, *name, length);
    }
    return fflush(stdout) != 0;
}
