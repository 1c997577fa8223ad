#include "monitor/plan/home.h"

#include <dirent.h>
#include <unistd.h>

#include "policy/grant/view.h"

/* Programs keep their own files in dot folders, so those stay writable on the way to a grant. Any
 * other folder is linked whole, and so refuses what its real path refuses. */
static void add_link(const Grant *grant, const char *path, Strings *paths)
{
    const char *home = grant->places.home;
    if (!path_within(path, home) || text_equal(path, home) ||
        !text_equal(grant_inside(grant, path), path))
        return;
    const char *name = path_relative(path, home);
    PUSH(*paths, *name == '.' ? path : path_join(home, text_copy(name, strcspn(name, "/"))));
}

static void add_whole_home(const Grant *grant, Strings *paths, Strings *host_links)
{
    DIR *folder = opendir(grant->places.home);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
            continue;
        const char *path = path_join(grant->places.home, entry->d_name);
        add_link(grant, path, paths);
        if (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN)
            PUSH(*host_links, path);
    }
    if (folder)
        closedir(folder);
}

ScratchLinks home_links(const Grant *grant)
{
    Strings paths = {0}, host_links = {0};
    ScratchLinks links = {0};
    if (rules_ops_at(grant->view, grant->places.home) & OP_LIST)
        add_whole_home(grant, &paths, &host_links);
    EACH (rule, grant->view)
        add_link(grant, rule->text, &paths);
    EACH (socket, grant->granted.unix_sockets)
        add_link(grant, socket->text, &paths);
    EACH (link, grant->links) {
        if (view_leads_to(grant, link))
            add_link(grant, link->path, &paths);
        PUSH(host_links, link->path);
    }
    paths_sort(&paths);
    paths_sort(&host_links);
    const char *last = NULL;
    EACH (path, paths) {
        if (last && path_within(*path, last))
            continue;
        last = *path;
        const char *name = path_relative(last, grant->places.home);
        PUSH(links, (ScratchLink){path_join("home", name), path_join("~", name), last,
                                  paths_find(host_links, last) ? resolve(last).real : last});
    }
    return links;
}

/* Its links are made by the monitor, as other runs may be using it. */
static void plan_kept_home(Sandbox *sandbox, const KeptHome *kept)
{
    const char *folder = path_join(kept->path, "home");
    if (sandbox->has_own_root) {
        PLAN(sandbox, STEP_BIND, sandbox->home, folder, MOUNT_ATTR_NODEV, OPS_ALL);
    } else {
        sandbox->home = folder;
        PLAN(sandbox, STEP_FOLDER, folder, .ops = OPS_ALL);
    }
    EACH (link, kept->links)
        PUSH(sandbox->scratch_links, *link);
}

void plan_home_links(Sandbox *sandbox)
{
    if (sandbox->needs.kept_home.path) {
        plan_kept_home(sandbox, &sandbox->needs.kept_home);
        return;
    }
    const Grant *grant = sandbox->grant;
    /* If all of the real home is granted, a new file in ~ is meant to stay. */
    if (rules_ops_at(grant->view, grant->places.home) == OPS_ALL && !grant->allowed.home.count &&
        !grant->allowed.workspace_at.count && access(grant->places.home, F_OK) == 0) {
        sandbox->home = grant->places.home;
        return;
    }
    ScratchLinks links = home_links(grant);
    EACH (link, links) {
        PLAN(sandbox, STEP_LINK, path_join(path_parent(sandbox->home), link->name), link->target);
        PUSH(sandbox->scratch_links, *link);
    }
}
