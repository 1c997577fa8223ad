#include "policy/inside.h"

static const char *place_on_host(const void *tree, const char *path)
{
    const Grant *grant = tree;
    const char *workspace = grant->places.workspace, *moved_to = grant_inside(grant, workspace);
    if (path_within(path, moved_to))
        return path_normalise(path_join(workspace, path_relative(path, moved_to)));
    if (path_within(moved_to, path) && !grant->allowed.rootfs.count && !resolve(path).type)
        return "/"; /* a folder that is made on the way */
    if (!grant->allowed.rootfs.count || rules_ops_at(grant->view, path))
        return path;
    const char *in_image = path_normalise(path_join(grant->allowed.rootfs.at->text, path + 1));
    return path_within(moved_to, path) || rules_ops_below(grant->view, path) ? "/" : in_image;
}

Resolved inside_resolve(const Grant *grant, const char *absolute)
{
    Resolved found = resolve_in(grant, place_on_host, absolute);
    found.real = place_on_host(grant, found.real);
    return found;
}

bool inside_is_image(const Grant *grant, const char *path)
{
    return grant->confined && grant->allowed.rootfs.count &&
           path_within(path, grant->allowed.rootfs.at->text);
}
