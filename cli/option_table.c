#include "cli/option_table.h"

#include <limits.h>

#include "base/fd.h"
#include "policy/keys/amounts.h"
#include "policy/keys/http.h"
#include "policy/keys/lists.h"
#include "policy/keys/policy.h"
#include "policy/keys/proxy.h"

static void *field_of(const Option *option, Options *options)
{
    return (char *)options + option->field;
}

static bool set_switch(const Option *option, const char *, Options *options)
{
    *(bool *)field_of(option, options) = true;
    return true;
}

static bool set_any_text(const Option *option, const char *value, Options *options)
{
    const char **text = field_of(option, options);
    if (*text)
        return fail("given twice; keep one");
    *text = value;
    return true;
}

static bool set_text(const Option *option, const char *value, Options *options)
{
    return set_any_text(option, value, options) && (*value || fail("the value is empty"));
}

static bool set_count(const Option *option, const char *value, Options *options)
{
    char *end;
    int64_t *count = field_of(option, options);
    *count = strtoll(value, &end, 10);
    return (!*end && *count > 0) || fail("found \"%s\"; expected a whole number from 1 up", value);
}

static bool add_text(const Option *option, const char *value, Options *options)
{
    PUSH(*(Strings *)field_of(option, options), value);
    return true;
}

static bool set_duration(const Option *option, const char *value, Options *options)
{
    return duration_parse(value, field_of(option, options)) ||
           fail("found \"%s\"; expected seconds, a time such as 5m, or none", value);
}

static bool set_size(const Option *option, const char *value, Options *options)
{
    return size_parse(value, field_of(option, options)) ||
           fail("found \"%s\"; expected %s", value, kind_size.forms);
}

static bool set_key(const Option *option, const char *value, Options *options)
{
    return policy_set(&options->request.flags, key_named(option->key), value);
}

static bool set_home(const Option *option, const char *value, Options *options)
{
    return options->request.flags.home.count ? fail("given twice; keep one")
                                             : set_key(option, value, options);
}

static bool set_proxy(const Option *option, const char *value, Options *options)
{
    Entries *proxy = &options->request.flags.proxy;
    return proxy->count ? fail("given twice; keep one")
                        : proxy_read(key_named(option->key), value, proxy);
}

static bool ask_host_network(const Option *, const char *, Options *options)
{
    options->request.flags.network =
        list_concat(options->request.flags.network, network_of_host(key_named("network")));
    return true;
}

static bool ask_request(const Option *option, const char *value, Options *options)
{
    HttpRule rule;
    return set_key(option, value, options) && http_rule_parse(value, &rule) &&
           policy_set(&options->request.flags, key_named("network"), site_show(rule.site));
}

static bool ask_variable(const Option *option, const char *value, Options *options)
{
    const char *name = text_copy(value, strcspn(value, "="));
    if (strchr(value, '=') && strchr(name, '*'))
        return fail("a pattern cannot be given a value");
    if (strchr(value, '='))
        PUSH(options->assignments, value);
    return set_key(option, name, options);
}

static bool set_write_mode(const Option *, const char *value, Options *options)
{
    for (size_t i = 0; i < COUNT(write_mode_names); i++) {
        options->write_mode = (WriteMode)i;
        if (text_equal(value, write_mode_names[i]))
            return true;
    }
    return fail("found \"%s\"; expected direct, staged, atomic or ephemeral", value);
}

static bool keep_descriptor(const Option *, const char *value, Options *options)
{
    char *end;
    long fd = strtol(value, &end, 10);
    errno = EBADF;
    /* One that closes on exec cannot have been inherited, so it is cordon's own. */
    if (!*value || *end || fd < 0 || fd > INT_MAX || fcntl((int)fd, F_GETFD) != 0)
        return errno == EBADF ? fail("%s is not an open descriptor", value)
                              : fail_errno("%s", value);
    PUSH(options->kept, (int)fd);
    return true;
}

#define SWITCH(name) set_switch, offsetof(Options, name)
#define TEXT(name) set_text, offsetof(Options, name)
#define TEXTS(name) add_text, offsetof(Options, name)
#define NUMBER(name) set_count, offsetof(Options, name)
#define KEY(name) set_key, 0, name

#define SIDES "The two sides", GROUP_POLICY
#define FILES "Ask for more, or less", GROUP_POLICY
#define ASK "Ask for more, or less", GROUP_ASK
#define LAUNCH "Running", GROUP_LAUNCH
#define OUTPUT "Output", GROUP_LAUNCH

/* clang-format off */
const Option option_table[] = {
    {SIDES, "--ceiling", "FILE|PROFILE", "the most that may be granted; repeat to apply several", TEXTS(request.ceilings)},
    {SIDES, "--profile", "FILE|PROFILE", "start from this in place of `default`; flags add to it", TEXT(request.profile)},
    {SIDES, "--declare", "FILE", "use this YAML or JSON in place of the skill's declaration", TEXT(request.declare)},
    {SIDES, "--skill", "DIR", "the skill's folder, instead of searching above the script", TEXT(request.skill)},
    {SIDES, "--no-skill", NULL, "do not search for a SKILL.md", SWITCH(request.no_skill)},
    {SIDES, "--workspace", "DIR", "where relative paths start (default: the current folder)", TEXT(request.workspace)},
    {SIDES, "--cwd", "REL", "start in this folder below the workspace", TEXT(request.cwd)},
    {SIDES, "--strict", NULL, "exit 125 if anything is dropped or cannot be enforced", SWITCH(strict)},
    {SIDES, "--quiet", NULL, "do not print what was dropped, or warnings", SWITCH(quiet)},

    {FILES, "--read", "PATH", "list, read and execute", KEY("fs_read")},
    {FILES, "--write", "PATH", "read, create, edit and delete; made if missing", KEY("fs_write")},
    {FILES, "--allow", "OPS:PATH", "some of list,read,create,edit,delete,execute", KEY("fs")},
    {FILES, "--deny", "GLOB", "make the matches unreachable", KEY("deny")},
    {FILES, "--protect", "GLOB", "make the matches read-only", KEY("protect")},
    {ASK, "--net", "HOST[:PORT]", "reach this host over TCP (default ports 80 and 443)", KEY("network")},
    {ASK, "--private-network", "RANGE", "let granted names lead to these addresses, such as 10.0.0.0/8", KEY("private_networks")},
    {ASK, "--proxy", "URL|env", "reach the granted hosts through this HTTP proxy", set_proxy, 0, "proxy"},
    {ASK, "--http", "RULE", "reach a host, only with requests like 'GET HOST/PATH/**'", ask_request, 0, "http"},
    {ASK, "--listen", "PORT", "publish this port on the host's loopback", KEY("listen")},
    {ASK, "--unix-socket", "PATH", "connect to this socket of the host", KEY("unix_sockets")},
    {ASK, "--host-net", NULL, "the host's whole network", ask_host_network},
    {ASK, "--no-net", NULL, "no network, whatever is declared", SWITCH(request.no_network)},
    {ASK, "--env", "NAME[=VALUE]", "pass or set a variable; NAME may end in *", ask_variable, 0, "env"},
    {ASK, "--home", "NAME", "keep the private home under this name", set_home, 0, "home"},
    {ASK, "--secret", "[NAME=]VAR[@HOST]", "pass a variable and redact it; with hosts, hide it from the command", KEY("secrets")},
    {ASK, "--timeout", "TIME", "such as 30, 90s, 5m, 2h or none", KEY("timeout")},
    {ASK, "--memory", "SIZE", "of all processes together, such as 512m", KEY("memory")},
    {ASK, "--pids", "N", "processes and threads at one time", KEY("pids")},
    {ASK, "--max-output", "SIZE", "of each stream; its start and end are kept", KEY("max_output")},
    {ASK, "--tmp-size", "SIZE", "of /tmp, /dev/shm and HOME together (default 2g)", KEY("tmp_size")},
    {ASK, "--syscalls", "LIST", "strict, default or nested", KEY("syscalls")},
    {ASK, "--isolation", "KIND", "auto, namespaces or landlock", KEY("isolation")},

    {"The gate", GROUP_AGENT, "--agent", "NAME", "whose stored settings apply", TEXT(agent)},
    {"The gate", GROUP_REMOVE, "--remove", NULL, "take the entry off the list instead", SWITCH(remove)},

    {"Sessions", GROUP_JOIN | GROUP_REVIEW, "--session", "NAME", "work in this session, or on its changes", TEXT(session)},
    {"Sessions", GROUP_OPEN, "--idle", "TIME", "end the session after this long with no command (default 24h)", set_duration, offsetof(Options, idle_ms)},

    {"Running", GROUP_WRITES, "--write-mode", "MODE", "direct, staged (to review), atomic (on success) or ephemeral", set_write_mode},
    {"Running", GROUP_WRITES, "--changes", NULL, "report the paths that were created, modified or deleted", SWITCH(changes)},
    {"Running", GROUP_LAUNCH | GROUP_OPEN, "--fail-on-denied", NULL, "exit 126 if the command exits 0 after a refused connection or request", SWITCH(fail_on_denied)},
    {"Running", GROUP_TRACE | GROUP_OPEN, "--trace", NULL, "list what the command tried and was refused, and how to grant it", SWITCH(trace)},
    {"Running", GROUP_LEARN, "--update", NULL, "add what was learnt to the skill's SKILL.md", SWITCH(update)},
    {"Running", GROUP_LEARN, "--save", NULL, "keep what was learnt in cordon's config folder, for this skill", SWITCH(save)},
    {"Running", GROUP_FOREGROUND, "--keep-fd", "N", "pass this open descriptor to the command", keep_descriptor},
    {"Running", GROUP_WAIT, "--wait", "TIME", "how long to wait for the job to end (default 30s)", set_duration, offsetof(Options, wait_ms)},

    {"The tool", GROUP_FS_TREE, "--depth", "N", "how many levels to show (default 4)", NUMBER(tool.depth)},
    {"The tool", GROUP_FS_READ, "--offset", "LINE", "the first line to show, counted from 1", NUMBER(tool.offset)},
    {"The tool", GROUP_FS_GREP, "--ignore-case", NULL, "match upper and lower case alike", SWITCH(tool.ignore_case)},
    {"The tool", GROUP_FS_GREP, "--fixed", NULL, "the pattern is plain text", SWITCH(tool.is_fixed)},
    {"The tool", GROUP_FS_GREP, "--timeout", "TIME", "when to give up (default 60s)", KEY("timeout")},
    {"The tool", GROUP_FS_EDIT, "--old", "TEXT", "the text to replace", TEXT(tool.old_text)},
    {"The tool", GROUP_FS_EDIT, "--new", "TEXT", "what to put in its place; may be empty", set_any_text, offsetof(Options, tool.new_text)},
    {"Output", GROUP_FS_BOUNDED, "--limit", "N", "the most entries, matches or lines to show", NUMBER(tool.limit)},
    {"Output", GROUP_FS_BOUNDED, "--max-output", "SIZE", "the most text to show (default 256k)", KEY("max_output")},
    {"Output", GROUP_FS, "--secret", "[NAME=]VAR", "redact this variable's value", KEY("secrets")},

    {OUTPUT, "--spool", "FILE", "also write stdout and stderr, merged, to this file", TEXT(spool)},
    {OUTPUT, "--spool-limit", "SIZE", "where a spool stops growing (default 2g)", set_size, offsetof(Options, spool_limit)},
    {OUTPUT, "--report", "FILE", "write the result, without the output, to this file", TEXT(report)},
    {"What to remove", GROUP_PRUNE, "--home", "NAME", "this kept home, and no job", set_home, 0, "home"},
    {"Output", GROUP_CAN, "--can", "OP:PATH", "answer one question, or connect:HOST:PORT; exit 0 for yes, 1 for no", TEXT(can)},
    {"Output", GROUP_DIFF, "--summary", NULL, "list the changed paths instead", SWITCH(summary)},
    {"Output", GROUP_LOGS, "--follow", NULL, "keep printing until the job ends", SWITCH(follow)},
    {"Output", GROUP_JSON, "--json", NULL, "print one JSON object", SWITCH(json)},
    {"Output", GROUP_ANY, "--help", NULL, "print this help", SWITCH(help)},
    {0},
};
/* clang-format on */
