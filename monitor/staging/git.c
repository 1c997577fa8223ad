#include "monitor/staging/git.h"

#include <strings.h>

#include "base/fd.h"
#include "policy/paths/resolve.h"

static bool has_repository(const char *folder)
{
    const char *pointer = path_join(folder, ".git");
    return S_ISREG(resolve(pointer).type) || resolve(path_join(pointer, "HEAD")).type;
}

/* git stops below a folder that GIT_CEILING_DIRECTORIES lists, and at another file system. */
static bool may_climb(const char *folder, const char *parent)
{
    const char *listed = getenv("GIT_CEILING_DIRECTORIES");
    Strings ceilings = text_split(listed ? listed : "", ":");
    struct stat here, above;
    EACH (ceiling, ceilings)
        if (**ceiling == '/' && text_equal(resolve(*ceiling).real, parent))
            return false;
    return !text_equal(folder, "/") && stat(folder, &here) == 0 && stat(parent, &above) == 0 &&
           here.st_dev == above.st_dev;
}

const char *git_top_of(const char *folder)
{
    for (const char *top = folder;; top = path_parent(top)) {
        if (has_repository(top))
            return top;
        if (!may_climb(top, path_parent(top)))
            return folder;
    }
}

/* Windows ignores final dots and spaces, and has a short name for it; git refuses those everywhere.
 */
static bool is_git_name(const char *name)
{
    size_t length = strncasecmp(name, ".git", 4) == 0    ? 4
                    : strncasecmp(name, "git~1", 5) == 0 ? 5
                                                         : 0;
    return length && strchr("/\\:", name[length + strspn(name + length, ". ")]);
}

const char *git_folder_above(const char *path, const char *workspace)
{
    const char *start = path_within(path, workspace) ? path + strlen(workspace) - 1 : path;
    for (const char *slash = strchr(start, '/'); slash; slash = strchr(slash + 1, '/'))
        if (is_git_name(slash + 1))
            return text_copy(path, (size_t)(strchrnul(slash + 1, '/') - path));
    return NULL;
}

bool git_acts_on(const char *name)
{
    const char *last = path_name(name);
    if (text_equal(path_name(path_parent(name)), "hooks"))
        return !text_ends(last, ".sample");
    return text_starts(last, "config") || text_equal(last, "commondir") ||
           text_equal(last, "hooks");
}
