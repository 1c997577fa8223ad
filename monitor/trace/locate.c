#include "monitor/trace/locate.h"

#include "base/fd.h"
#include "monitor/plan/trust.h"
#include "monitor/trace/moved.h"

/* Undoes what the plan moved, and takes the scratch home for the real one. */
static const char *on_host(const Sandbox *sandbox, const char *path)
{
    const Places *places = &sandbox->grant->places;

    const char *moved = sandbox->spec.scratch ? path_join(sandbox->spec.scratch, "host") : NULL;
    if (sandbox->home && path_within(path, sandbox->home))
        return path_rebase(path, sandbox->home, places->home);
    if (moved && path_within(path, moved))
        return path_rebase(path, moved, "/");
    return grant_on_host(sandbox->grant, path);
}

static const char *below_root(const char *path)
{
    path = moved_path(path);
    path += strspn(path, "/");
    return *path ? path : ".";
}

static bool stat_inside(const Tracer *tracer, const char *path, struct stat *info)
{
    return fstatat(tracer->supervisor->root, below_root(path), info, AT_SYMLINK_NOFOLLOW) == 0;
}

/* The sandbox as it is, with the host's files wherever it has none. */
static const char *in_sandbox_or_host(const void *tree, const char *path)
{
    const Tracer *tracer = tree;
    struct stat info;
    return stat_inside(tracer, path, &info)
               ? text_format("/proc/self/fd/%d/%s", tracer->supervisor->root, below_root(path))
               : on_host(tracer->sandbox, path);
}

dev_t locate_scratch(const Tracer *tracer)
{
    const char *own = tracer->sandbox->spec.scratch;
    struct stat info;
    return own && stat_inside(tracer, path_join(own, "tmp"), &info) ? info.st_dev : 0;
}

/* A kept home is on a device of the host's, so only its place tells. */
static bool is_scratch(const Tracer *tracer, const char *path, const struct stat *info)
{
    const char *own = tracer->sandbox->spec.scratch;
    path = moved_path(path);
    return own && (trust_holds(tracer->sandbox, path) ||
                   (tracer->sandbox->has_own_root && info->st_dev == tracer->scratch) ||
                   (path_within(path, own) && !path_within(path, path_join(own, "host"))));
}

static Resolved resolve_inside(const Tracer *tracer, const char *path, bool follows_link)
{
    const char *name = path_name(path);
    if (follows_link || !*name || text_equal(name, ".") || text_equal(name, ".."))
        return resolve_in(tracer, in_sandbox_or_host, path);
    Resolved found = resolve_in(tracer, in_sandbox_or_host, path_parent(path));
    struct stat info;
    found.real = path_join(found.real, name);
    found.type = found.type && lstat(in_sandbox_or_host(tracer, found.real), &info) == 0
                     ? info.st_mode & S_IFMT
                     : 0;
    return found;
}

/* False if the way leads through /proc, whose links mean something else out here. */
static bool note_links(const Tracer *tracer, Links links, Located *located)
{
    EACH (link, links) {
        const char *host = on_host(tracer->sandbox, link->path);
        struct stat info;
        if (path_within(link->path, "/proc"))
            return false;
        if (lstat(host, &info) == 0 && S_ISLNK(info.st_mode))
            PUSH(located->links, host);
        if (!located->missing_link && !stat_inside(tracer, link->path, &info))
            located->missing_link = host;
    }
    return true;
}

static Located locate_stepwise(const Tracer *tracer, const char *path, bool follows_link)
{
    Resolved found = resolve_inside(tracer, path, follows_link);
    Located located = {.type = found.type};
    struct stat info;
    const char *parent = path_parent(found.real);
    if ((found.problem && found.type) || !note_links(tracer, found.links, &located) ||
        (!found.type &&
         (lstat(in_sandbox_or_host(tracer, parent), &info) < 0 || !S_ISDIR(info.st_mode))))
        return (Located){0};
    located.is_there = found.type && stat_inside(tracer, found.real, &info);
    located.is_in_scratch =
        located.is_there ? is_scratch(tracer, found.real, &info)
                         : stat_inside(tracer, parent, &info) && is_scratch(tracer, parent, &info);
    located.path = on_host(tracer->sandbox, found.real);
    return located;
}

/* Most paths hold no link, and then one call can tell. Leaves errno set if it fails. */
static bool stat_plain(int root, const char *path, struct stat *info)
{
    AUTO_FD fd = open_without_links(root, path, O_PATH, 0);
    return fd >= 0 && fstat(fd, info) == 0;
}

Located locate(const Tracer *tracer, const char *path, bool follows_link, bool may_be_new)
{
    struct stat info;
    if (strstr(path, "/.."))
        return locate_stepwise(tracer, path, follows_link);
    const char *plain = path_normalise(path), *host = on_host(tracer->sandbox, plain);
    if (stat_plain(tracer->supervisor->root, below_root(plain), &info))
        return (Located){host, info.st_mode & S_IFMT, true, is_scratch(tracer, plain, &info)};
    if (!may_be_new && errno == ENOENT && !stat_plain(AT_FDCWD, host, &info) && errno == ENOENT)
        return (Located){0};
    return locate_stepwise(tracer, path, follows_link);
}
