#include "monitor/plan/search_path.h"

#include <dirent.h>

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/plan/hints.h"
#include "policy/grant/expose.h"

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
    EACH (rule, grant->view)
        if (S_ISREG(rule->type) && text_equal(path_parent(rule->text), real))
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

/* The first program of that name in the folders, or the first that the command can reach. */
static const char *first_program(const Grant *grant, Strings folders, const char *name,
                                 bool must_reach)
{
    EACH (folder, folders) {
        const char *path = path_join(path_join(grant->places.cwd, *folder), name);
        if (is_program(path) && (!must_reach || search_path_reach(grant, path)))
            return path;
    }
    return NULL;
}

typedef struct {
    const Grant *grant;
    Strings all, visible;
} Folders;

/* Whether the caller gets this program by its name, and the command gets another. The program that
 * was named has a line of its own. */
static bool is_swapped(const Folders *folders, const char *path)
{
    const Grant *grant = folders->grant;
    const char *name = path_name(path), *named = grant->command.found;
    const char *inside = first_program(grant, folders->visible, name, true);
    if (!inside || text_equal(inside, path) || (named && text_equal(named, path)) ||
        text_equal(resolve(inside).real, resolve(path).real))
        return false;
    const char *outside = first_program(grant, folders->all, name, false);
    return outside && text_equal(outside, path) && !search_path_reach(grant, path);
}

/* Stops at one more than is shown. */
static Strings swapped_in(const Folders *folders, const char *folder, bool only_links)
{
    Strings paths = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry;
         listing && paths.count <= MOST_NAMES_SHOWN && (entry = readdir(listing));) {
        if (entry->d_type == DT_DIR || (only_links && entry->d_type == DT_REG))
            continue;
        const char *path = path_join(folder, entry->d_name);
        if (is_swapped(folders, path))
            PUSH(paths, path);
    }
    if (listing)
        closedir(listing);
    paths_sort(&paths);
    return paths;
}

static const char *names_of(Strings paths)
{
    Strings names = {0};
    EACH (path, paths)
        PUSH(names, names.count < MOST_NAMES_SHOWN ? path_name(*path) : "...");
    return text_join(names, ", ");
}

/* The folder if that is enough and opens no credentials, or else the programs alone. */
static Strings paths_to_grant(const Grant *grant, const char *real, Strings programs)
{
    Credentials credentials = credentials_load(grant);
    bool is_safe = !credentials_is_shared(&credentials, real) &&
                   !credentials_at(&credentials, real) &&
                   !credentials_below(&credentials, real).path;
    Strings paths = {0};
    EACH (program, programs) {
        const char *file = resolve(*program).real;
        if (!credentials_at(&credentials, file))
            PUSH(paths, is_safe && path_within(file, real) ? real : *program);
    }
    return paths_distinct(paths);
}

static void warn_of_folder(const Folders *folders, const char *folder)
{
    const Grant *grant = folders->grant;
    Strings swapped = swapped_in(folders, folder, false);
    if (!swapped.count)
        return;
    const char *real = resolve(folder).real;
    Strings paths = paths_to_grant(grant, real, swapped);
    warning("%s is on PATH but hidden, so the command gets another %s%s%s",
            places_shorten(&grant->places, real), names_of(swapped),
            paths.count ? "; to mend that, " : "", paths.count ? expose_advice(grant, paths) : "");
}

/* As in a virtual environment whose Python is hidden. */
static void warn_of_links(const Folders *folders, const char *folder)
{
    const Grant *grant = folders->grant;
    Strings swapped = swapped_in(folders, folder, true);
    if (!swapped.count)
        return;
    Credentials credentials = credentials_load(grant);
    const char *held = credentials_at(&credentials, resolve(*swapped.at).real);
    warning("the command gets another %s, because %s", names_of(swapped),
            held ? text_format("%s leads to %s", *swapped.at, held)
                 : hint_for_program(grant, *swapped.at));
}

void search_path_warn_of_swaps(const Grant *grant)
{
    if (!grant->confined || grant->allowed.rootfs.count)
        return;
    Folders folders = {grant, paths_distinct(text_split(command_search_path(), ":"))};
    Strings system = text_split(SYSTEM_PATH, ":");
    EACH (folder, folders.all)
        if (strings_have(system, *folder) || search_path_reach(grant, *folder))
            PUSH(folders.visible, *folder);
    EACH (folder, folders.all) {
        const char *path = path_join(grant->places.cwd, *folder);
        if (!strings_have(folders.visible, *folder))
            warn_of_folder(&folders, path);
        else if (!strings_have(system, *folder) &&
                 rules_ops_at(grant->granted.fs, resolve(path).real))
            warn_of_links(&folders, path);
    }
}
