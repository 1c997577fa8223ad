#include "monitor/jobs/kept_home.h"

#include <limits.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/fd.h"
#include "base/tree.h"
#include "base/warning.h"
#include "monitor/jobs/state.h"
#include "monitor/plan/home.h"

#define RECORD "links.json"

static int open_parent(int folder, const char *name, bool create)
{
    Strings names = path_components(name);
    AUTO_FD parent = openat(folder, ".", O_PATH | O_CLOEXEC);
    for (size_t i = 0; parent >= 0 && i + 1 < names.count; i++) {
        if (create && mkdirat(parent, names.at[i], 0700) < 0 && errno != EEXIST)
            return -1;
        int next = open_without_links(parent, names.at[i], O_PATH | O_DIRECTORY, 0);
        fd_close(&parent);
        parent = next;
    }
    return fd_take(&parent);
}

static bool is_link_to(int parent, const char *name, const char *target)
{
    char found[PATH_MAX];
    ssize_t length = readlinkat(parent, path_name(name), found, sizeof found);
    return length == (ssize_t)strlen(target) && memcmp(found, target, (size_t)length) == 0;
}

/* An earlier run's links would dangle under another grant, and be in the way of the command. */
static void remove_links(int folder, const cJSON *links)
{
    const cJSON *link;
    cJSON_ArrayForEach(link, links)
    {
        AUTO_FD parent = cJSON_IsString(link) ? open_parent(folder, link->string, false) : -1;
        if (parent >= 0 && is_link_to(parent, link->string, link->valuestring))
            unlinkat(parent, path_name(link->string), 0);
    }
}

/* An empty folder may be left from the way to a deeper link. */
static bool make_link(int folder, const ScratchLink *link)
{
    AUTO_FD parent = open_parent(folder, link->name, true);
    if (parent < 0)
        return false;
    unlinkat(parent, path_name(link->name), AT_REMOVEDIR);
    return symlinkat(link->target, parent, path_name(link->name)) == 0 ||
           is_link_to(parent, link->name, link->target);
}

/* The record is written first, so that it covers every link even after a crash. */
static bool record_links(int folder, const char *path, ScratchLinks wanted, bool is_alone)
{
    AUTO_JSON *old = state_read(folder, RECORD, path_join(path, RECORD));
    if (!old && errno != ENOENT)
        return false;
    const cJSON *earlier = cJSON_GetObjectItemCaseSensitive(old, "links");
    if (is_alone)
        remove_links(folder, earlier);
    AUTO_JSON *record = json_document();
    cJSON *links = json_set(record, "links",
                            is_alone || !cJSON_IsObject(earlier) ? cJSON_CreateObject()
                                                                 : cJSON_Duplicate(earlier, true));
    EACH (link, wanted)
        if (!cJSON_GetObjectItemCaseSensitive(links, link->name))
            json_set(links, link->name, cJSON_CreateString(link->target));
    return cJSON_Compare(old, record, true) ||
           tree_replace_file(folder, RECORD, json_line(record)) ||
           fail_errno("cannot write %s", path_join(path, RECORD));
}

bool kept_home_open(SandboxNeeds *needs)
{
    const Grant *grant = needs->grant;
    if (!grant->allowed.home.count || !grant->confined)
        return true;
    const char *name = grant->allowed.home.at->text, *place = path_join("homes", name);
    AUTO_FD turn = state_lock("homes");
    AUTO_FD folder = turn < 0 ? -1 : state_open(place, true);
    if (folder < 0)
        return fail_in("the home %s", name);
    const char *path = resolve(state_path(place)).real;
    bool is_alone = flock(folder, LOCK_EX | LOCK_NB) == 0;
    if (flock(folder, LOCK_SH) < 0 || (mkdirat(folder, "home", 0700) < 0 && errno != EEXIST) ||
        fchmodat(folder, "home", 0700, 0) < 0)
        return fail_errno("cannot open the home %s in %s", name, path);
    ScratchLinks links = home_links(grant);
    if (!record_links(folder, path, links, is_alone))
        return false;
    EACH (link, links) {
        if (make_link(folder, link))
            PUSH(needs->kept_home.links, *link);
        else
            warning("the home %s has its own %s, so the caller's is only at %s", name, link->shown,
                    link->target);
    }
    needs->kept_home.path = path;
    needs->kept_home.fd = fd_take(&folder);
    return true;
}

bool kept_home_restore_link(const KeptHome *home, const ScratchLink *link)
{
    const char *spare = text_format("link-%s", random_name(16));
    AUTO_FD parent = open_parent(home->fd, link->name, false);
    if (parent < 0 || symlinkat(link->target, home->fd, spare) < 0)
        return false;
    bool is_back = renameat(home->fd, spare, parent, path_name(link->name)) == 0;
    if (!is_back)
        unlinkat(home->fd, spare, 0);
    return is_back;
}

bool kept_home_remove(const char *name)
{
    AUTO_FD homes = state_lock("homes");
    if (homes < 0)
        return false;
    AUTO_FD folder = openat(homes, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    Strings known = {0};
    if (folder < 0 && errno == ENOENT && tree_names(homes, ".", &known))
        return fail("there is no home %s; the kept homes are: %s", name,
                    known.count ? text_join(known, ", ") : "none");
    if (folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return fail("the home %s is in use; try again when its commands have ended", name);
    return (folder >= 0 && tree_remove(homes, name)) ||
           fail_errno("cannot remove the home %s", name);
}
