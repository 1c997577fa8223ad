#include "launcher/workspace/covers.h"

#include <errno.h>

#include "base/fd.h"

/* Every name on the way that the command could move or remove. */
static void pin_way_to(const Grant *grant, const char *path, Strings *pins)
{
    for (; !text_equal(path, "/"); path = path_parent(path)) {
        if (!(rules_ops_at(grant->view, path_parent(path)) & OPS_WRITING))
            return;
        PUSH(*pins, path);
    }
}

/* Whether the command, which has the caller's uid and no capability, could not make it either. */
static bool is_out_of_reach(const char *path)
{
    int cause = errno;
    struct stat info;
    while (lstat(path, &info) < 0 && !text_equal(path, "/"))
        path = path_parent(path);
    errno = cause;
    return cause == EROFS || cause == ENOTDIR ||
           ((cause == EACCES || cause == EPERM) && info.st_uid != getuid());
}

/* The command could make what such a link leads to, and cordon cannot know what belongs there. */
static bool check_links(const Guard *guard)
{
    EACH (link, guard->links)
        if (!resolve(link->path).type)
            return fail(
                "cannot protect %s: the link %s dangles inside a write grant; remove it, or "
                "create %s",
                guard->what, link->path, resolve(link->path).real);
    return true;
}

static bool cover_guard(const Grant *grant, const Guard *guard, Covers *covers)
{
    unsigned ops = rules_ops_at(grant->view, guard->path);
    bool is_exposed = guard->is_hidden ? ops : ops & OPS_WRITING;
    if (guard->is_missing && ops & OPS_WRITING && !check_links(guard))
        return false;
    if (is_exposed && guard->is_missing && !make_folders(AT_FDCWD, guard->path, 0700) &&
        ops & OPS_WRITING && !is_out_of_reach(guard->path))
        return fail_errno("cannot create %s (%s) to protect it", guard->path, guard->what);
    mode_t type = is_exposed ? resolve(guard->path).type : 0;
    if (type)
        PUSH(covers->rules, (Entry){.text = guard->path,
                                    .type = type,
                                    .ops = guard->is_hidden ? COVER_DENY : COVER_PROTECT});
    pin_way_to(grant, path_parent(guard->path), &covers->pins);
    EACH (link, guard->links)
        pin_way_to(grant, link->path, &covers->pins);
    return true;
}

bool covers_find(const Grant *grant, Covers *covers)
{
    *covers = (Covers){0};
    EACH (guard, grant->guards)
        if (!cover_guard(grant, guard, covers))
            return false;
    covers->rules = rules_normalise(covers->rules);
    paths_sort(&covers->pins);
    return true;
}
