/* The file tools. They run in cordon's own process, so each asks the grant before it opens a path.
 */
#pragma once

#include "base/stamp.h"
#include "monitor/secrets/redact.h"
#include "monitor/tools/private_folders.h"
#include "policy/grant/grant.h"

/* A number is 0 if it was not given. */
typedef struct {
    const char *path, *pattern, *old_text, *new_text;
    int64_t depth, offset, limit;
    bool ignore_case, is_fixed;
} ToolRequest;

/* One call of a tool, and its reply in both forms. */
typedef struct {
    const Grant *grant;
    ToolRequest request;
    const char *scratch; /* a session's folder of tmp, shm and home; or NULL */
    PrivateFolders folders;
    Entries rules;
    bool confined;
    Redactor redactor;
    int64_t search_ms; /* how long grep may take, or NO_LIMIT */

    Buffer text;
    cJSON *json;
    int64_t items;
    const char *cut; /* why the reply stops early, or NULL */
    Strings notes;   /* what else was left out */
    bool found_nothing;
    const char *saved; /* the file that it replaced, or NULL */
    Stamp found, left; /* that file before and after */
} Tool;

bool tool_list(Tool *tool);
bool tool_tree(Tool *tool);
bool tool_grep(Tool *tool);
bool tool_read(Tool *tool);
bool tool_write(Tool *tool);
bool tool_edit(Tool *tool);
bool tool_delete(Tool *tool);
