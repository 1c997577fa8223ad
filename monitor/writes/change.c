#include "monitor/writes/change.h"

const char *change_name(const Change *change, const char *workspace)
{
    return change->shown ? change->shown : path_relative(change->path, workspace);
}

const char *change_operation(const Change *change)
{
    return !change->before.mode ? "created" : !change->after ? "deleted" : "modified";
}

bool change_is_in_place(const Change *change)
{
    return change->is_mode_only || (S_ISDIR(change->before.mode) && S_ISDIR(change->after));
}

bool change_is_listed(Changes changes, const Change *change)
{
    bool is_modified = change->before.mode && change->after;
    bool has_contents =
        change + 1 < changes.at + changes.count && path_within(change[1].path, change->path);
    return !change->is_silent && (is_modified || !has_contents);
}

static int compare_to_change(const void *path, const void *change)
{
    return path_compare(path, ((const Change *)change)->path);
}

const Change *changes_find(Changes changes, const char *path)
{
    return changes.count
               ? bsearch(path, changes.at, changes.count, sizeof *changes.at, compare_to_change)
               : NULL;
}

cJSON *changes_json(Changes changes, const char *workspace)
{
    cJSON *array = must_have(cJSON_CreateArray());
    EACH (change, changes) {
        if (!change_is_listed(changes, change))
            continue;
        cJSON *item = json_append(array, cJSON_CreateObject());
        json_set(item, "operation", json_text(change_operation(change)));
        json_set(item, "path", json_text(change_name(change, workspace)));
    }
    return array;
}

const char *changes_summary(Changes changes)
{
    size_t created = 0, modified = 0, deleted = 0;
    EACH (change, changes)
        if (change_is_listed(changes, change))
            ++*(!change->before.mode ? &created : !change->after ? &deleted : &modified);
    return text_format("%zu created, %zu modified, %zu deleted", created, modified, deleted);
}
