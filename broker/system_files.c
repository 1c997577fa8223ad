#include "broker/system_files.h"

static const SandboxSpec *spec;
static const BrokeredFiles *plan;

void system_files_begin(const SandboxSpec *sandbox, const BrokeredFiles *files)
{
    spec = sandbox;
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
    if (made_up_at(path))
        return made_up_at(path);
    return system_file_may_be_made_up(path) &&
                   lookup_as_caller(call, start, path, END_ENTRY, &found)
               ? made_up_at(found.path)
               : NULL;
}

static bool has_rule(const char *path)
{
    EACH (step, spec->steps)
        if (step->ops && path_within(path, step->target))
            return true;
    return false;
}

bool system_file_may_look_missing(const char *path)
{
    return text_starts(path, "/etc/") && !has_rule(path);
}

/* A folder or a link may be on the way to something that is granted. */
bool system_file_looks_missing(const Found *found)
{
    return S_ISREG(found->info.st_mode) && !has_rule(found->path);
}
