#include "monitor/tools/reply.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/warning.h"
#include "policy/keys/amounts.h"

enum { DEFAULT_MAX_OUTPUT = 256 << 10 };

bool reply_add(Tool *tool, int64_t default_limit, const char *text)
{
    int64_t most = tool->request.limit ? tool->request.limit : default_limit;
    int64_t room = tool->grant->granted.max_output;
    room = room == NO_LIMIT ? DEFAULT_MAX_OUTPUT : room;
    if (tool->items == most)
        tool->cut = text_format("--limit is %" PRId64, most);
    else if ((int64_t)(tool->text.length + strlen(text)) > room)
        tool->cut = text_format("max_output is %s", size_show(room));
    if (tool->cut)
        return false;
    tool->items++;
    buffer_add_text(&tool->text, text);
    return true;
}

const char *reply_name(const Tool *tool, const char *name)
{
    return text_escape(redact_text(&tool->redactor, name));
}

const char *reply_path(const Tool *tool, const char *real)
{
    const PrivateFolder *folder = private_folders_find(tool->folders, real);
    return folder ? text_format("%s%s", folder->shown, real + strlen(folder->real))
                  : path_relative(real, tool->grant->places.cwd);
}

void reply_count(Tool *tool, const char *what, size_t count)
{
    if (count)
        PUSH(tool->notes, text_format("%s: %zu", what, count));
}

void reply_print(Tool *tool, bool as_json)
{
    if (as_json) {
        json_set(tool->json, "truncated", cJSON_CreateBool(tool->cut != NULL));
        json_set(tool->json, "notes", json_strings(tool->notes));
        json_set(tool->json, "warnings", json_strings(warnings_given()));
        json_set(tool->json, "error", json_text(NULL));
        redact_json(&tool->redactor, tool->json);
        fputs(json_line(tool->json), stdout);
        return;
    }
    if (tool->text.length)
        fputs(tool->text.data, stdout);
    if (tool->cut)
        printf("[cut: %s]\n", tool->cut);
    fflush(stdout);
    EACH (note, tool->notes)
        say("%s", *note);
}
