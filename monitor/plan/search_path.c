#include "monitor/plan/search_path.h"

#include "base/fd.h"
#include "base/tree.h"
#include "base/warning.h"

enum { MOST_NAMES_SHOWN = 4 };

const char *search_path_reach(const Grant *grant, const char *path)
{
    Resolved resolved = resolve(path_join(grant->places.cwd, path));
    if (!resolved.type || !grant_shows(grant, resolved.real))
        return NULL;
    bool as_spelled = !grant->confined || !strstr(path, "..");
    EACH (link, resolved.links)
        as_spelled = as_spelled && grant_shows_link(grant, link);
    const char *reached = as_spelled ? path : resolved.real;
    return *reached == '/' ? grant_inside(grant, reached) : reached;
}

/* Of a folder such as ~/.local/bin, single programs may be shown. */
static bool is_partly_shown(const Grant *grant, const char *real)
{
    EACH (rule, grant->machine.rules)
        if (text_equal(path_parent(rule->text), real))
            return true;
    EACH (link, grant->links)
        if (text_equal(path_parent(link->path), real) && grant_shows(grant, link->leads_to))
            return true;
    return false;
}

const char *search_path_visible(const Grant *grant)
{
    Strings folders = text_split(command_search_path(), ":"), visible = {0};
    EACH (folder, folders) {
        const char *reached = search_path_reach(grant, *folder);
        if (!reached && **folder == '/' && is_partly_shown(grant, resolve(*folder).real))
            reached = resolve(*folder).real;
        if (reached && !strings_have(visible, reached))
            PUSH(visible, reached);
    }
    return visible.count && !grant->allowed.rootfs.count ? text_join(visible, ":") : SYSTEM_PATH;
}

static bool is_program(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

static const char *first_program(const Grant *grant, Strings folders, const char *name)
{
    EACH (folder, folders) {
        const char *path = path_join(path_join(grant->places.cwd, *folder), name);
        if (is_program(path))
            return path;
    }
    return NULL;
}

/* Whether the caller gets `name` from the hidden folder, and the command gets another program. */
static bool is_swapped(const Grant *grant, Strings all, Strings visible, const char *path)
{
    const char *name = path_name(path), *inside = first_program(grant, visible, name);
    if (!inside || text_equal(resolve(inside).real, resolve(path).real))
        return false;
    const char *outside = first_program(grant, all, name);
    return outside && text_equal(outside, path);
}

static void warn_of_folder(const Grant *grant, Strings all, Strings visible, const char *folder)
{
    Strings names = {0}, swapped = {0};
    const char *real = resolve(folder).real, *named = grant->command.found;
    tree_names(AT_FDCWD, real, &names);
    EACH (name, names) {
        const char *path = path_join(folder, *name);
        /* The program that was named has a line of its own. */
        if (swapped.count <= MOST_NAMES_SHOWN && !(named && text_equal(named, path)) &&
            is_swapped(grant, all, visible, path) && !search_path_reach(grant, path))
            PUSH(swapped, swapped.count < MOST_NAMES_SHOWN ? *name : "...");
    }
    const char *shown = places_shorten(&grant->places, real);
    if (swapped.count)
        warning("%s is on PATH but hidden, so the command gets another %s; to show it, %s", shown,
                text_join(swapped, ", "),
                grant->ceilings.was_chosen ? "add it to the ceiling's base_read"
                                           : text_format("pass --read %s", shown));
}

void search_path_warn_of_swaps(const Grant *grant)
{
    if (!grant->confined || grant->allowed.rootfs.count)
        return;
    Strings all = paths_distinct(text_split(command_search_path(), ":"));
    Strings system = text_split(SYSTEM_PATH, ":"), visible = {0}, hidden = {0};
    EACH (folder, all) {
        if (strings_have(system, *folder) || search_path_reach(grant, *folder))
            PUSH(visible, *folder);
        else
            PUSH(hidden, path_join(grant->places.cwd, *folder));
    }
    EACH (folder, hidden)
        warn_of_folder(grant, all, visible, *folder);
}
