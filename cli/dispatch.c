#include "cli/dispatch.h"

#include <errno.h>
#include <stdio.h>

#include "base/warning.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "monitor/run/conclude.h"
#include "monitor/sessions/member.h"

typedef struct {
    const char *name, *operands, *summary;
    int (*run)(const Options *options);
    unsigned groups;
    size_t least, most; /* operands; with no bound they are a command */
} Subcommand;

#define COMMAND_FOLLOWS SIZE_MAX
#define ANY_NUMBER (SIZE_MAX - 1)
enum {
    GROUPS_TOOL = GROUP_POLICY | GROUP_FS | GROUP_JOIN | GROUP_JSON,
    GROUPS_GRANT = GROUP_POLICY | GROUP_ASK,
    GROUPS_LAUNCH = GROUPS_GRANT | GROUP_LAUNCH | GROUP_AGENT | GROUP_JOIN | GROUP_JSON
};

/* clang-format off */
static const Subcommand subcommands[] = {
    {"run", "[--] COMMAND [ARG...]", "run a command with only what it declares and the ceiling allows", command_run, GROUPS_LAUNCH | GROUP_WRITES | GROUP_TRACE | GROUP_FOREGROUND, 1, COMMAND_FOLLOWS},
    {"explain", "[COMMAND [ARG...]]", "show what is asked, allowed and granted, and whether it would run", command_explain, GROUPS_GRANT | GROUP_WRITES | GROUP_TRACE | GROUP_AGENT | GROUP_CAN | GROUP_JOIN | GROUP_JSON, 0, COMMAND_FOLLOWS},
    {"learn", "[--] COMMAND [ARG...]", "run a command under the ceiling, and print the declaration it needs", command_learn, GROUPS_LAUNCH | GROUP_LEARN | GROUP_FOREGROUND, 1, COMMAND_FOLLOWS},
    {"start", "[--] COMMAND [ARG...]", "run a command as a background job, and wait a while for it", command_start, GROUPS_LAUNCH | GROUP_WRITES | GROUP_TRACE | GROUP_WAIT, 1, COMMAND_FOLLOWS},
    {"watch", "ID", "wait a while for a job, and print its new output", command_watch, GROUP_WAIT | GROUP_JSON, 1, 1},
    {"logs", "ID", "print all of a job's output", command_logs, GROUP_LOGS | GROUP_JSON, 1, 1},
    {"jobs", "", "list the jobs", command_jobs, GROUP_JSON, 0, 0},
    {"kill", "ID", "stop a job", command_kill, GROUP_JSON, 1, 1},
    {"prune", "", "remove finished jobs", command_prune, GROUP_JSON | GROUP_PRUNE, 0, 0},
    {"diff", "ID [PATH...]", "show a job's or session's staged changes as a patch", command_diff, GROUP_DIFF | GROUP_REVIEW | GROUP_JSON, 1, ANY_NUMBER},
    {"commit", "ID [PATH...]", "apply them, or those of some paths, all or none", command_commit, GROUP_REVIEW | GROUP_JSON, 1, ANY_NUMBER},
    {"discard", "ID", "drop them", command_discard, GROUP_REVIEW | GROUP_JSON, 1, 1},
    {"session open", "NAME", "begin a session: one grant, /tmp, home, loopback and set of changes", command_session_open, GROUPS_GRANT | GROUP_WRITES | GROUP_AGENT | GROUP_OPEN | GROUP_JSON, 1, 1},
    {"session list", "", "list the sessions", command_session_list, GROUP_JSON, 0, 0},
    {"session close", "NAME", "end a session's processes; staged changes stay", command_session_close, GROUP_JSON, 1, 1},
    {"fs list", "[DIR]", "list a folder", command_fs_list, GROUPS_TOOL | GROUP_FS_BOUNDED, 0, 1},
    {"fs tree", "[DIR]", "list a folder and those below it", command_fs_tree, GROUPS_TOOL | GROUP_FS_BOUNDED | GROUP_FS_TREE, 0, 1},
    {"fs grep", "PATTERN [PATH]", "print the lines that match a regular expression", command_fs_grep, GROUPS_TOOL | GROUP_FS_BOUNDED | GROUP_FS_GREP, 1, 2},
    {"fs read", "PATH", "print a text file with line numbers", command_fs_read, GROUPS_TOOL | GROUP_FS_BOUNDED | GROUP_FS_READ, 1, 1},
    {"fs write", "PATH", "make or replace a file from standard input", command_fs_write, GROUPS_TOOL, 1, 1},
    {"fs edit", "--old TEXT --new TEXT PATH", "replace text that occurs exactly once", command_fs_edit, GROUPS_TOOL | GROUP_FS_EDIT, 1, 1},
    {"fs delete", "PATH", "delete a file, a link or an empty folder", command_fs_delete, GROUPS_TOOL, 1, 1},
    {"approvals get", "", "show the gate's stored settings and what is pending", command_approvals_get, GROUP_AGENT | GROUP_JSON, 0, 0},
    {"approvals set", "deny|allowlist|full off|on-miss|always", "store the gate's security, and when it asks", command_approvals_set, GROUP_AGENT | GROUP_JSON, 2, 2},
    {"approvals allow", "[--] PROGRAM [ARG...]", "put a program, with any leading arguments, on the allowlist", command_approvals_allow, GROUP_AGENT | GROUP_REMOVE | GROUP_JSON, 1, 64},
    {"approvals approve", "ID", "let a pending command run once", command_approvals_approve, GROUP_AGENT | GROUP_JSON, 1, 1},
    {"approvals elevate", "TIME", "lift the stored settings for a while", command_approvals_elevate, GROUP_AGENT | GROUP_JSON, 1, 1},
    {"approvals audit", "", "print the gate's log", command_approvals_audit, GROUP_AGENT | GROUP_JSON, 0, 0},
    {"doctor", "", "test what this host can enforce, and name the fix for the rest", command_doctor, GROUP_JSON, 0, 0},
    {0},
};
/* clang-format on */

static void print_commands(const char *prefix)
{
    for (const Subcommand *command = subcommands; command->name; command++)
        if (text_starts(command->name, prefix))
            printf("  %-18s %s\n", command->name, command->summary);
}

static int print_overview(const char *family)
{
    printf("usage: cordon %sCOMMAND [options] ...\n\n", family);
    if (!*family)
        puts("Runs a script with only what it declares and a ceiling allows.\n");
    print_commands(family);
    printf("\n`cordon %sCOMMAND --help` lists a command's options.\n", family);
    if (!*family)
        printf("Built-in ceilings: %s.\n"
               "Exit status: the command's own; 124 timeout; 125 cordon failed; 126 refused;\n"
               "127 not found; 128+N signal N; 75 not finished.\n",
               text_join(ceiling_profile_names(), ", "));
    return 0;
}

static const char *usage_of(const Subcommand *command)
{
    return text_format("usage: cordon %s [options]%s%s", command->name,
                       *command->operands ? " " : "", command->operands);
}

static int run_subcommand(const Subcommand *command, Strings words)
{
    Options options;
    bool parsed = options_parse(words, command->groups, command->most == COMMAND_FOLLOWS, &options);
    warnings_set_quiet(options.quiet);
    if (options.help) {
        printf("%s\n\n%s\n", usage_of(command), command->summary);
        options_print_help(command->groups);
        return 0;
    }
    /* --session takes the place of a job's ID. */
    size_t count = options.operands.count + (command->groups & GROUP_REVIEW && options.session);
    if (parsed && (count < command->least || count > command->most))
        parsed = fail("too %s arguments; %s", count < command->least ? "few" : "many",
                      usage_of(command));
    if (parsed && options.session && command->groups & GROUP_JOIN)
        parsed = member_join(&options);
    return parsed ? command->run(&options) : conclude_with_error(&options);
}

static Strings after(Strings words, size_t count)
{
    return (Strings){words.at + count, words.count - count, 0};
}

static bool is_help(const char *word)
{
    return text_equal(word, "--help") || text_equal(word, "-h") || text_equal(word, "help");
}

/* `family` is "" at first, and then the first word of a two-word command with its space. */
static int dispatch(const char *family, Strings words)
{
    Strings known = {0};
    if (words.count && is_help(words.at[0]) && words.count > 1 && !is_help(words.at[1])) {
        Strings reordered = after(words, 1);
        PUSH(reordered, "--help");
        return dispatch(family, reordered);
    }
    if (words.count && is_help(words.at[0]))
        return print_overview(family);
    for (const Subcommand *command = subcommands; command->name; command++) {
        if (!text_starts(command->name, family))
            continue;
        const char *rest = command->name + strlen(family),
                   *word = text_copy(rest, strcspn(rest, " "));
        if (words.count && text_equal(word, words.at[0]))
            return strchr(rest, ' ') ? dispatch(text_format("%s ", word), after(words, 1))
                                     : run_subcommand(command, after(words, 1));
        if (!strings_have(known, word))
            PUSH(known, word);
    }
    const char *nearest = words.count ? text_nearest(words.at[0], known) : NULL;
    if (nearest)
        fail("unknown command %s%s; did you mean %s%s?", family, words.at[0], family, nearest);
    else if (words.count && !*family && (strchr(words.at[0], '/') || *words.at[0] == '-'))
        fail("unknown command %s; to confine a program, write `cordon run` and then its options",
             words.at[0]);
    else
        fail("%s; `cordon %s--help` describes %s",
             words.count ? text_format("unknown command %s%s", family, words.at[0])
                         : "a command is needed",
             family, text_join(known, ", "));
    return say_error();
}

int commands_dispatch(Strings words)
{
    int status = 0;
    if (words.count && text_equal(words.at[0], "--version"))
        puts("cordon " CORDON_VERSION);
    else
        status = dispatch("", words);
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return status;
    fail_errno("cannot write to standard output");
    return say_error();
}
