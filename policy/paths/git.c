#include "policy/paths/git.h"

#include "base/fd.h"

/* The folder that a file in `folder` names after `prefix`, or NULL. */
static const char *pointed_to(const Places *places, const char *folder, const char *name,
                              const char *prefix)
{
    Resolved file = lookup(places->lookups, path_join(folder, name));
    const char *text = S_ISREG(file.type) ? read_small_file(AT_FDCWD, file.real) : NULL;
    if (!text || !text_starts(text, prefix))
        return NULL;
    text += strlen(prefix);
    Resolved target =
        lookup(places->lookups, path_join(folder, text_copy(text, strcspn(text, "\r\n"))));
    return S_ISDIR(target.type) ? target.real : NULL;
}

Strings git_folders_elsewhere(const Places *places)
{
    const char *top = places->workspace, *usual = path_join(top, ".git");
    Resolved found;
    Strings folders = {0};
    while (!(found = lookup(places->lookups, path_join(top, ".git"))).type && !text_equal(top, "/"))
        top = path_parent(top);
    const char *own =
        S_ISDIR(found.type) ? found.real : pointed_to(places, top, ".git", "gitdir: ");
    const char *both[] = {own, own ? pointed_to(places, own, "commondir", "") : NULL};
    for (size_t i = 0; i < COUNT(both); i++)
        if (both[i] && !text_equal(both[i], usual))
            PUSH(folders, both[i]);
    return folders;
}
