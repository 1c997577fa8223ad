#include "policy/grant/expose.h"

#include "base/fd.h"
#include "base/tree.h"
#include "policy/grant/drops.h"

bool expose_is_working_tree(const Grant *grant, const char *path)
{
    const Places *places = &grant->places;
    return path_within(path, places->workspace) && !path_within(places->home, places->workspace);
}

/* A link in a writable folder is sound only if the command sees its end anyway. */
bool expose_is_sound(const Grant *grant, const Resolved *resolved)
{
    EACH (link, resolved->links)
        if (expose_is_working_tree(grant, link->path) ||
            (rules_ops_at(grant->allowed.fs, link->path) & OP_CREATE &&
             !rules_ops_at(grant->granted.fs, resolved->real)))
            return false;
    return resolved->type && !expose_is_working_tree(grant, resolved->real) &&
           !path_within(resolved->real, "/proc");
}

bool expose_is_shared(const Grant *grant, const char *real)
{
    const Places *places = &grant->places;
    return path_within(path_join(places->home, ".local/share"), real) ||
           path_within(path_join(places->home, ".config"), real) ||
           path_within(places->workspace, real);
}

bool expose_is_needless(const Grant *grant, const char *real)
{
    EACH (rule, grant->machine.rules)
        if (path_within(real, rule->text))
            return true;
    return path_within(real, "/usr") || rules_ops_at(grant->granted.fs, real) & OP_EXECUTE;
}

/* Landlock only adds rights, so a folder that holds something closed is shown entry by entry. */
static void expose_around(Grant *grant, const Resolved *found, Strings closed)
{
    bool holds_closed = false;
    EACH (path, closed) {
        if (path_within(found->real, *path))
            return;
        holds_closed = holds_closed || path_within(*path, found->real);
    }
    Strings names = {0};
    if (!holds_closed)
        PUSH(grant->machine.rules, (Entry){.text = found->real,
                                           .spelled = places_shorten(&grant->places, found->real),
                                           .ops = OPS_READING,
                                           .type = found->type});
    else if (!tree_names(AT_FDCWD, found->real, &names))
        lookup_failed(grant->places.lookups, found->real);
    EACH (name, names) {
        Resolved entry = lookup(grant->places.lookups, path_join(found->real, *name));
        EACH (link, entry.links)
            PUSH(grant->links, *link);
        if (entry.type && !entry.links.count)
            expose_around(grant, &entry, closed);
    }
}

void expose(Grant *grant, const char *path, const char *root, Strings closed)
{
    Resolved found = lookup(grant->places.lookups, path);
    if (!expose_is_sound(grant, &found) || expose_is_shared(grant, found.real))
        return;
    if (root && !path_within(found.real, root) && !expose_is_needless(grant, found.real)) {
        PUSH(grant->machine.notices,
             text_format("%s is left out, because it leads to %s; if that is meant, %s",
                         places_shorten(&grant->places, path),
                         places_shorten(&grant->places, found.real),
                         drop_remedy_for_reading(grant, found.real)));
        return;
    }
    EACH (link, found.links)
        PUSH(grant->links, *link);
    expose_around(grant, &found, closed);
}
