#include "broker/private.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/fd.h"

typedef struct {
    int fd;
    struct stat info;
} Opened;

typedef struct {
    const PrivateFolder *plan;
    const char *name; /* the last one of its path */
    Opened host, own;
} Pair;

static VEC(Pair) pairs;
static bool is_in_use;

static bool open_side(const char *path, Opened *side)
{
    side->fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return (side->fd >= 0 && fstat(side->fd, &side->info) == 0) || fail_errno("%s", path);
}

bool private_begin(const BrokeredFiles *files, const char *cwd)
{
    EACH (folder, files->private_folders) {
        Pair pair = {folder, path_name(folder->name)};
        if (!open_side(folder->name, &pair.host) || !open_side(folder->folder, &pair.own))
            return false;
        PUSH(pairs, pair);
        is_in_use |= text_equal(cwd, folder->folder);
    }
    return true;
}

static bool starts_with_hosts(const Pair *pair, const char *rest)
{
    rest += strspn(rest, "/");
    return paths_around(pair->plan->shown, rest) || path_within(rest, "..");
}

static bool names_folder(const Pair *pair, const char *path)
{
    const char *name = pair->name;
    for (const char *at = path; *at; at++)
        if (*at == *name && (at == path || at[-1] == '/') && path_within(at, name) &&
            (!starts_with_hosts(pair, at + strlen(name)) || strstr(at, "/..")))
            return true;
    return false;
}

/* Whether a relative path that starts in the run's own folder may leave it. */
static bool may_leave(const Pair *pair, const char *path)
{
    while (text_starts(path, "./"))
        path += 1 + strspn(path + 1, "/");
    return starts_with_hosts(pair, path) || (is_in_use && strstr(path, "/.."));
}

bool private_may_be_entered(const char *path)
{
    EACH (pair, pairs)
        if (names_folder(pair, path) || (*path != '/' && may_leave(pair, path)))
            return true;
    return false;
}

void private_note_link(const char *target)
{
    EACH (pair, pairs)
        is_in_use |= (path_within(target, pair->plan->name) || path_within(target, "..")) &&
                     names_folder(pair, target);
}

void private_note_use(void)
{
    is_in_use = true;
}

bool private_links_matter(bool would_use)
{
    return pairs.count && (would_use || is_in_use);
}

int private_switch(const struct stat *folder, const char *rest)
{
    EACH (pair, pairs) {
        bool is_hosts = starts_with_hosts(pair, rest);
        const Opened *wrong = is_hosts ? &pair->own : &pair->host;
        if (folder->st_ino == wrong->info.st_ino && folder->st_dev == wrong->info.st_dev)
            return is_hosts ? pair->host.fd : pair->own.fd;
    }
    return -1;
}

/* Where a link of /proc leads, by the command's name for it, if that is another; else NULL. */
static const char *shown_target(int folder, const char *link)
{
    char real[PATH_MAX + 1] = "";
    if (readlinkat(folder, link, real, PATH_MAX) < 0)
        return NULL;
    EACH (pair, pairs)
        if (path_within(real, pair->plan->folder))
            return path_rebase(real, pair->plan->folder, pair->plan->name);
    return NULL;
}

int private_tell_cwd(const Call *call)
{
    const char *shown = shown_target(AT_FDCWD, text_format("/proc/%d/cwd", call->thread));
    if (!shown || text_ends(shown, " (deleted)"))
        return CALL_CONTINUES;
    size_t size = strlen(shown) + 1;
    if (size > call->arguments[1])
        return -ERANGE;
    return call_write(call, call->arguments[0], shown, size) ? (int)size : -errno;
}

int private_tell_link(const Call *call, int link, uint64_t address, int room)
{
    const char *shown = room > 0 ? shown_target(link, "") : NULL;
    if (!shown)
        return CALL_CONTINUES;
    size_t length = MIN(strlen(shown), (size_t)room);
    return call_write(call, address, shown, length) ? (int)length : -errno;
}
