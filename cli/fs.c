/* The commands of `cordon fs`. */
#include "cli/commands.h"
#include "monitor/run/announce.h"
#include "monitor/run/conclude.h"
#include "monitor/secrets/secrets.h"
#include "monitor/sessions/member.h"
#include "monitor/tools/access.h"
#include "monitor/tools/reply.h"
#include "policy/grant/decide.h"
#include "policy/keys/amounts.h"
#include "policy/keys/policy.h"

enum { EXIT_NO_MATCH = 1, DEFAULT_SEARCH_MS = 60000 };

static int64_t search_limit(const Options *options, const Grant *grant)
{
    int64_t limit = grant->granted.timeout_ms;
    return limit != NO_LIMIT || key_is_stated(key_named("timeout"), &options->request.flags)
               ? limit
               : DEFAULT_SEARCH_MS;
}

static bool prepare(const Options *options, Tool *tool)
{
    if (!*tool->request.path)
        return fail("the path is empty");
    tool->grant = grant_decide(&options->request);
    if (!tool->grant || !secrets_load(tool->grant, false, &tool->redactor) ||
        !announce_grant(options, tool->grant, true))
        return false;
    access_prepare(tool);
    json_set(tool->json, "path", json_text(tool->request.path));
    tool->search_ms = search_limit(options, tool->grant);
    return true;
}

static int use_tool(const Options *options, bool (*work)(Tool *))
{
    AUTO_JSON *json = json_document();
    Tool tool = {.request = options->tool, .scratch = member_scratch(), .json = json};
    size_t next = 0;
    if (work == tool_grep)
        tool.request.pattern = options->operands.at[next++];
    tool.request.path = next < options->operands.count ? options->operands.at[next] : ".";
    if (work != tool_write && work != tool_edit && work != tool_delete)
        member_only_reads();
    bool has_worked = prepare(options, &tool) && member_begin(NULL, NULL, NULL) && work(&tool);
    member_note_save(tool.saved, &tool.found, &tool.left);
    member_finish();
    if (has_worked)
        reply_print(&tool, options->json);
    buffer_free(&tool.text);
    if (has_worked)
        return tool.found_nothing ? EXIT_NO_MATCH : 0;
    fail_with(error_exit_status(), "%s", redact_text(&tool.redactor, error_message()));
    return conclude_with_error(options);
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
