/* The commands of `cordon fs`. */
#include <signal.h>
#include <sys/time.h>

#include "base/fd.h"
#include "cli/commands.h"
#include "monitor/run/announce.h"
#include "monitor/run/result.h"
#include "monitor/secrets/secrets.h"
#include "monitor/tools/access.h"
#include "monitor/tools/reply.h"
#include "policy/grant/decide.h"
#include "policy/keys/amounts.h"
#include "policy/keys/policy.h"

enum { EXIT_NO_MATCH = 1, DEFAULT_SEARCH_MS = 60000 };

static const char *timeout_message, *timeout_result;

static void on_timeout(int)
{
    (void)!write(STDERR_FILENO, timeout_message, strlen(timeout_message));
    (void)!write(STDOUT_FILENO, timeout_result, strlen(timeout_result));
    _exit(EXIT_TIMEOUT);
}

/* A pattern can keep regexec busy for hours, and only exiting interrupts it. */
static bool limit_search(const Options *options, const Grant *grant)
{
    int64_t limit = grant->granted.timeout_ms;
    if (limit == NO_LIMIT && key_is_stated(key_named("timeout"), &options->request.flags))
        return true;
    limit = limit == NO_LIMIT ? DEFAULT_SEARCH_MS : limit;
    Run *run = run_new(options, OUTPUT_PASS);
    run->outcome.status = STATUS_TIMEOUT;
    run->outcome.exit_status = EXIT_TIMEOUT;
    run->outcome.error = text_format(
        "the search timed out after %s; narrow the path or the pattern", duration_show(limit));
    AUTO_JSON *result = result_json(run);
    timeout_message = text_format("cordon: %s\n", run->outcome.error);
    timeout_result = options->json ? json_line(result) : "";
    struct itimerval timer = {.it_value = {limit / 1000, limit % 1000 * 1000}};
    return (signal(SIGALRM, on_timeout) != SIG_ERR && setitimer(ITIMER_REAL, &timer, NULL) == 0) ||
           fail_errno("cannot set the search's timer");
}

static bool prepare(const Options *options, Tool *tool)
{
    if (!*tool->request.path)
        return fail("the path is empty");
    tool->grant = grant_decide(&options->request);
    if (!tool->grant || !secrets_load(tool->grant, false, &tool->redactor) ||
        !announce_grant(options, tool->grant))
        return false;
    access_prepare(tool);
    json_set(tool->json, "path", json_text(tool->request.path));
    return !tool->request.pattern || limit_search(options, tool->grant);
}

static int use_tool(const Options *options, bool (*work)(Tool *))
{
    AUTO_JSON *json = json_document();
    Tool tool = {.request = options->tool, .json = json};
    size_t next = 0;
    if (work == tool_grep)
        tool.request.pattern = options->operands.at[next++];
    tool.request.path = next < options->operands.count ? options->operands.at[next] : ".";
    bool has_worked = prepare(options, &tool) && work(&tool);
    alarm(0);
    if (has_worked)
        reply_print(&tool, options->json);
    buffer_free(&tool.text);
    if (has_worked)
        return tool.found_nothing ? EXIT_NO_MATCH : 0;
    fail_with(error_exit_status(), "%s", redact_text(&tool.redactor, error_message()));
    return command_failed(options);
}

int command_fs_list(const Options *options)
{
    return use_tool(options, tool_list);
}

int command_fs_tree(const Options *options)
{
    return use_tool(options, tool_tree);
}

int command_fs_grep(const Options *options)
{
    return use_tool(options, tool_grep);
}

int command_fs_read(const Options *options)
{
    return use_tool(options, tool_read);
}

int command_fs_write(const Options *options)
{
    return use_tool(options, tool_write);
}

int command_fs_edit(const Options *options)
{
    return use_tool(options, tool_edit);
}

int command_fs_delete(const Options *options)
{
    return use_tool(options, tool_delete);
}
