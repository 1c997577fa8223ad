/* fs list and fs tree. */
#include "monitor/tools/reply.h"
#include "monitor/tools/walk.h"

enum { DEFAULT_ENTRIES = 1000, DEFAULT_DEPTH = 4, INDENT = 2 };

typedef struct {
    Tool *tool;
    cJSON *entries;
    int64_t depth;
    bool is_tree;
    size_t unopened;
} Listing;

/* As `ls -F` marks them. */
static const char *type_mark(mode_t mode)
{
    return S_ISDIR(mode)    ? "/"
           : S_ISLNK(mode)  ? "@"
           : S_ISFIFO(mode) ? "|"
           : S_ISSOCK(mode) ? "="
                            : "";
}

static void add_entry(void *owner, const Visit *visit)
{
    Listing *listing = owner;
    Tool *tool = listing->tool;
    mode_t mode = visit->info.st_mode;
    bool is_skipped = listing->is_tree && visit->is_skipped;
    const char *line =
        text_format("%*s%s%s%s\n", (int)(visit->depth - 1) * INDENT, "",
                    reply_name(tool, visit->name), type_mark(mode), is_skipped ? " [skipped]" : "");
    if (!reply_add(tool, DEFAULT_ENTRIES, line))
        return;
    listing->unopened +=
        listing->is_tree && S_ISDIR(mode) && !is_skipped && visit->depth == listing->depth;
    cJSON *entry = json_append(listing->entries, cJSON_CreateObject());
    json_set(entry, "path", json_text(reply_path(tool, visit->real)));
    json_set(entry, "type", json_text(file_type_name(mode)));
    if (S_ISREG(mode))
        json_set(entry, "size", cJSON_CreateNumber((double)visit->info.st_size));
    if (is_skipped)
        json_set(entry, "skipped", cJSON_CreateTrue());
}

static bool list(Tool *tool, int64_t depth, bool is_tree)
{
    Subject start = access_locate(tool, "list");
    Listing listing = {tool, json_set(tool->json, "entries", cJSON_CreateArray()), depth, is_tree};
    if (!walk_folder(tool, &start, depth, add_entry, &listing))
        return false;
    reply_count(tool, "folders left unopened at this --depth", listing.unopened);
    return true;
}

bool tool_list(Tool *tool)
{
    return list(tool, 1, false);
}

bool tool_tree(Tool *tool)
{
    return list(tool, tool->request.depth ? tool->request.depth : DEFAULT_DEPTH, true);
}
