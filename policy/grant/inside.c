#include "policy/grant/inside.h"

static const char *place_on_host(const void *tree, const char *path)
{
    const Grant *grant = tree;
    const char *moved_to = grant_inside(grant, grant->places.workspace);
    if (grant->allowed.workspace_at.count && path_within(path, moved_to))
        return grant_on_host(grant, path);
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

bool inside_image_provides(const Grant *grant, const char *absolute)
{
    if (!grant->confined || !grant->allowed.rootfs.count)
        return false;
    Resolved found = inside_resolve(grant, absolute);
    return found.type && inside_is_image(grant, found.real);
}

bool inside_check_image(const Grant *grant)
{
    const Entry *image = grant->allowed.rootfs.at;
    if (!grant->confined || !grant->allowed.rootfs.count)
        return true;
    if (!S_ISDIR(image->type))
        return fail("rootfs: %s is not a folder; unpack the image and name its top folder",
                    image->spelled);
    EACH (guard, grant->guards)
        if (guard->is_hidden && path_within(guard->path, image->text))
            return fail("rootfs: %s holds %s; name an unpacked image", image->spelled, guard->what);
    return !grant_shows(grant, "/") ||
           fail("rootfs: a grant of / would hide all of %s; grant narrower folders",
                image->spelled);
}

static bool is_same(const char *one, const char *other)
{
    return one && other ? text_equal(one, other) : one == other;
}

bool inside_find_command(Grant *grant)
{
    Command *command = &grant->command, found;
    Strings words = {0};
    if (!grant->allowed.workspace_at.count || grant->allowed.mode != MODE_FULL)
        return false;
    Grant if_confined = *grant; /* which is not decided yet */
    if_confined.confined = true;
    EACH (word, command->words)
        PUSH(words, grant_on_host(&if_confined, *word));
    if (!command_find(words, (Entries){0}, &grant->places, &found) ||
        (is_same(found.program, command->program) && is_same(found.script, command->script)))
        return false;
    found.words = command->words;
    found.alias = command->alias;
    *command = found;
    return true;
}
