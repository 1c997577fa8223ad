#include "broker/system_files.h"

#include "broker/held.h"

static const BrokeredFiles *plan;

void system_files_begin(const BrokeredFiles *files)
{
    plan = files;
}

bool system_file_may_be_made_up(const char *path)
{
    const char *name = path_name(path);
    EACH (file, plan->made_up)
        if (text_equal(path_name(file->name), name))
            return true;
    return false;
}

static const char *made_up_at(const char *path)
{
    EACH (file, plan->made_up)
        if (text_equal(file->name, path))
            return file->file;
    return NULL;
}

const char *system_file_made_up(const Call *call, int start, const char *path)
{
    AUTO_FOUND(found);
    if (!system_file_may_be_made_up(path))
        return NULL;
    const char *file = made_up_at(path);
    return file || !lookup_as_caller(call, start, path, END_ENTRY, &found) ? file
                                                                           : made_up_at(found.path);
}

bool system_file_may_look_missing(const char *path)
{
    return text_starts(path, "/etc/") && !held_has_rule_by_name(~0U, path);
}

/* A folder or a link may be on the way to something that is granted. */
bool system_file_looks_missing(const Found *found)
{
    return S_ISREG(found->info.st_mode) && !held_has_rule_by_name(~0U, found->path);
}
