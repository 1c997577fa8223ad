#include "monitor/tools/private_folders.h"

#include "monitor/jobs/state.h"

PrivateFolders private_folders_of(const Grant *grant, const char *scratch)
{
    PrivateFolders folders = {0};
    if (!scratch)
        return folders;
    const char *home = path_join(scratch, "home");
    EACH (kept, grant->allowed.home)
        home = resolve(state_path(text_format("homes/%s/home", kept->text))).real;
    PUSH(folders, (PrivateFolder){path_join(scratch, "tmp"), "/tmp"});
    PUSH(folders, (PrivateFolder){path_join(scratch, "shm"), "/dev/shm"});
    PUSH(folders, (PrivateFolder){home, "~", "/.sandbox/home"});
    return folders;
}

/* A sandbox shows the host's folders on the way to a grant, except for those with a leading dot in
 * the home. */
static bool is_hosts(const Grant *grant, const PrivateFolder *folder, const char *below)
{
    const char *top = places_expand(&grant->places, folder->shown);
    const char *branch = path_join(top, text_copy(below, strcspn(below, "/")));
    if (rules_ops_at(grant->view, path_join(top, below)))
        return true;
    if (text_equal(below, ".") || (*below == '.' && folder->alias))
        return false;
    EACH (link, grant->links)
        if (path_within(link->path, branch) && grant_shows(grant, link->leads_to))
            return true;
    return rules_ops_within(grant->view, branch) || path_within(grant->places.cwd, branch) ||
           path_within(grant_inside(grant, grant->places.workspace), branch);
}

const char *private_folders_locate(PrivateFolders folders, const Grant *grant, const char *written)
{
    EACH (folder, folders) {
        const char *name =
            folder->alias && path_within(written, folder->alias) ? folder->alias : folder->shown;
        if (!path_within(written, name))
            continue;
        const char *below = written + strlen(name);
        below += strspn(below, "/");
        if (!is_hosts(grant, folder, *below ? below : "."))
            return path_join(folder->real, below);
        return name == folder->alias ? path_join(grant->places.home, below) : NULL;
    }
    return NULL;
}

const PrivateFolder *private_folders_find(PrivateFolders folders, const char *real)
{
    EACH (folder, folders)
        if (path_within(real, folder->real))
            return folder;
    return NULL;
}
