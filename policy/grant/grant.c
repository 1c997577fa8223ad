#include "policy/grant/grant.h"

const Guard *grant_guard_over(const Grant *grant, const char *path)
{
    const Guard *found = NULL;
    EACH (guard, grant->guards)
        if (path_within(path, guard->path) && (!found || guard->is_hidden))
            found = guard;
    return found;
}

bool grant_shows(const Grant *grant, const char *path)
{
    return !grant->confined || rules_ops_at(grant->view, path);
}

bool grant_shows_link(const Grant *grant, const Link *link)
{
    EACH (known, grant->links)
        if (text_equal(known->path, link->path) && rules_ops_within(grant->view, known->leads_to))
            return true;
    return grant_shows(grant, link->path);
}

const char *grant_inside(const Grant *grant, const char *path)
{
    const char *workspace = grant->places.workspace;
    if (!grant->confined || !grant->allowed.workspace_at.count || !path_within(path, workspace))
        return path;
    return path_join(grant->allowed.workspace_at.at->text, path_relative(path, workspace));
}

const char *grant_on_host(const Grant *grant, const char *path)
{
    return grant->confined ? grant_if_moved(grant, path) : path;
}

const char *grant_if_moved(const Grant *grant, const char *path)
{
    const char *workspace = grant->places.workspace;
    const Entries *moved_to = &grant->allowed.workspace_at;
    if (grant->allowed.mode != MODE_FULL || !moved_to->count ||
        !path_within(path, moved_to->at->text))
        return path;
    const char *rest = path + strlen(moved_to->at->text);
    return *rest && text_equal(workspace, "/") ? rest : text_format("%s%s", workspace, rest);
}
