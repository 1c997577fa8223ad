#include "base/path.h"

const char *path_join(const char *folder, const char *name)
{
    if (*name == '/')
        return name;
    if (*name == '\0' || text_equal(name, "."))
        return folder;
    char *joined = arena_alloc(strlen(folder) + strlen(name) + 2);
    stpcpy(stpcpy(stpcpy(joined, folder), text_ends(folder, "/") ? "" : "/"), name);
    return joined;
}

const char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash ? "." : slash == path ? "/" : text_copy(path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

Strings path_components(const char *path)
{
    Strings names = {0};
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        PUSH(names, text_copy(path, size));
    }
    return names;
}

const char *path_normalise(const char *path)
{
    char *clean = arena_alloc(strlen(path) + 2), *end = clean;
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        if (size == 2 && text_starts(path, "..")) {
            while (end > clean && *--end != '/')
                continue;
        } else if (size != 1 || *path != '.') {
            *end++ = '/';
            end = mempcpy(end, path, size);
        }
    }
    *end = '\0';
    return end == clean ? "/" : clean;
}

bool path_within(const char *path, const char *folder)
{
    size_t length = text_equal(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

const char *path_relative(const char *path, const char *folder)
{
    if (!path_within(path, folder))
        return path;
    const char *rest = path + strlen(folder);
    return *rest ? rest + (*rest == '/') : ".";
}

static int rank(char letter)
{
    return letter == '\0' ? 0 : letter == '/' ? 1 : (unsigned char)letter + 1;
}

int path_compare(const char *a, const char *b)
{
    while (*a && *a == *b) {
        a++;
        b++;
    }
    return rank(*a) - rank(*b);
}

static int compare_pointed(const void *a, const void *b)
{
    return path_compare(*(const char *const *)a, *(const char *const *)b);
}

void paths_sort(Strings *paths)
{
    SORT(*paths, compare_pointed);
    size_t kept = 0;
    EACH (path, *paths)
        if (kept == 0 || !text_equal(*path, paths->at[kept - 1]))
            paths->at[kept++] = *path;
    paths->count = kept;
}

const char **paths_find(Strings sorted, const char *path)
{
    return sorted.count ? bsearch(&path, sorted.at, sorted.count, sizeof path, compare_pointed)
                        : NULL;
}

const char *paths_around(Strings folders, const char *path)
{
    EACH (folder, folders)
        if (path_within(path, *folder))
            return *folder;
    return NULL;
}

Strings paths_distinct(Strings paths)
{
    Strings sorted = {0}, distinct = {0};
    EACH (path, paths)
        PUSH(sorted, *path);
    paths_sort(&sorted);
    bool *is_taken = arena_alloc(sorted.count * sizeof *is_taken);
    EACH (path, paths) {
        bool *taken = &is_taken[paths_find(sorted, *path) - sorted.at];
        if (!*taken)
            PUSH(distinct, *path);
        *taken = true;
    }
    return distinct;
}

const char *path_rebase(const char *path, const char *from, const char *to)
{
    return path_normalise(path_join(to, path_relative(path, from)));
}

bool path_has_extension(const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return dot && dot != name && dot[1];
}
