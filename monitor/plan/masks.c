#include "monitor/plan/masks.h"

#include <errno.h>

#include "base/clock.h"
#include "base/fd.h"
#include "policy/keys/glob_lists.h"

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

static bool is_exposed(const Grant *grant, const Guard *guard)
{
    return rules_ops_at(grant->view, guard->path) & (guard->is_hidden ? OPS_ALL : OPS_WRITING);
}

bool masks_check_own_folders(const Grant *grant)
{
    EACH (guard, grant->guards)
        if (guard->is_missing && rules_ops_at(grant->view, guard->path) & OPS_WRITING &&
            !check_links(guard))
            return false;
    return true;
}

bool masks_make_own_folders(const Grant *grant)
{
    EACH (guard, grant->guards) {
        bool is_writable = rules_ops_at(grant->view, guard->path) & OPS_WRITING;
        if (!guard->is_missing || !is_exposed(grant, guard))
            continue;

        if (!make_folders(AT_FDCWD, guard->path, 0700) && is_writable &&
            !is_out_of_reach(guard->path))
            return fail_errno("cannot create %s (%s) to protect it", guard->path, guard->what);
    }
    return true;
}

static void mask_guard(const Grant *grant, const Guard *guard, bool assumes_made, Lookups *lookups,
                       Masks *masks)
{
    mode_t type = assumes_made && guard->is_missing ? S_IFDIR : 0;
    if (!is_exposed(grant, guard))
        type = 0;
    else if (!type)
        type = lookup(lookups, guard->path).type;
    if (type)
        PUSH(masks->rules, (Entry){.text = guard->path,
                                   .type = type,
                                   .ops = guard->is_hidden ? MASK_HIDDEN : MASK_READ_ONLY});
    pin_way_to(grant, path_parent(guard->path), &masks->pins);
    EACH (link, guard->links)
        pin_way_to(grant, link->path, &masks->pins);
}

/* A match must keep its whole name, or a later run's glob would miss it. */
static void mask_matches(const Grant *grant, Masks *masks)
{
    const char *pinned = "";
    masks->searched_ms = wall_clock_ms();
    Matches found = matches_find(&grant->globs, grant->view);
    masks->searched = found.searched;
    EACH (folder, found.unsearched)
        say("%s cannot be searched for deny and protect matches, so all of it is held back (%s)",
            places_shorten(&grant->places, folder->path), strerror(folder->cause));
    EACH (match, found.masks) {
        bool is_protected = match->ops == MASK_READ_ONLY;
        const char *way =
            is_protected && S_ISLNK(match->type) ? match->text : path_parent(match->text);
        if (!text_equal(way, pinned))
            pin_way_to(grant, pinned = way, &masks->pins);
        if (is_protected && S_ISFIFO(match->type))
            match->ops = MASK_HIDDEN; /* a read-only mount would not stop a write */
        if (way != match->text)
            PUSH(masks->rules, *match);
    }
    EACH (link, grant->globs.links)
        pin_way_to(grant, link->path, &masks->pins);
}

/* The `protect` globs alone are mostly literal, and so cost no second walk. */
static Strings protected_paths(const Grant *grant, Lookups *lookups)
{
    Places places = grant->places;
    places.lookups = lookups;
    Globs globs = globs_compile(&(Policy){.protect = grant->granted.protect}, &places);
    Entries matches = matches_find(&globs, grant->view).masks;
    Strings paths = {0};
    EACH (match, matches)
        if (rules_ops_at(grant->view, match->text) & OPS_WRITING)
            PUSH(paths, match->text);
    paths_sort(&paths);
    return paths;
}

Masks masks_find(const Grant *grant, bool assumes_own_folders, Lookups *lookups)
{
    Masks masks = {.protected = protected_paths(grant, lookups)};
    EACH (guard, grant->guards)
        mask_guard(grant, guard, assumes_own_folders, lookups, &masks);
    mask_matches(grant, &masks);
    masks.rules = rules_normalise(masks.rules);
    paths_sort(&masks.pins);
    return masks;
}

Strings masks_find_appeared(const Grant *grant, const Masks *masks)
{
    Strings now = protected_paths(grant, NULL), before = masks->protected, appeared = {0};
    size_t next = 0;
    EACH (path, now) {
        while (next < before.count && path_compare(before.at[next], *path) < 0)
            next++;
        if (next == before.count || !text_equal(before.at[next], *path))
            PUSH(appeared, *path);
    }
    return appeared;
}
