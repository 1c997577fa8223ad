#include "monitor/writes/scratch.h"

#include <dirent.h>

#include "base/fd.h"
#include "monitor/writes/held_file.h"

enum { MOST_NAMES = 256, MOST_ENTRIES_READ = 100000 };

/* Only ever a regular file or a folder that the command made or could change. */
static bool unlock(int fd)
{
    struct stat info;
    return errno == EACCES && fstat(fd, &info) == 0 &&
           (S_ISDIR(info.st_mode) || S_ISREG(info.st_mode)) &&
           chmod(text_format("/proc/self/fd/%d", fd), S_IRWXU) == 0;
}

static int open_unlocking(int folder, const char *name)
{
    const char *first = text_copy(name, strcspn(name, "/")), *rest = name + strlen(first);
    AUTO_FD fd = openat(folder, first, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && unlock(folder))
        fd = openat(folder, first, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && *rest ? open_unlocking(fd, rest + 1) : fd_take(&fd);
}

int scratch_open(int folder, const char *name)
{
    int fd = open_without_links(folder, name, O_PATH | O_NOFOLLOW, 0);
    return fd < 0 && errno == EACCES ? open_unlocking(folder, name) : fd;
}

int scratch_read(int fd)
{
    int readable = held_file_reopen(fd, O_RDONLY);
    return readable < 0 && unlock(fd) ? held_file_reopen(fd, O_RDONLY) : readable;
}

typedef struct {
    Strings links, folders; /* sorted: what the plan made, named like a ScratchLink */
} Planned;

static Planned find_planned(const Sandbox *sandbox)
{
    Planned planned = {0};
    EACH (link, sandbox->scratch_links) {
        PUSH(planned.links, link->name);
        for (const char *slash = link->name; (slash = strchr(slash, '/')); slash++)
            PUSH(planned.folders, text_copy(link->name, (size_t)(slash - link->name)));
    }
    paths_sort(&planned.links);
    paths_sort(&planned.folders);
    return planned;
}

static DIR *open_listing(int fd)
{
    AUTO_FD readable = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (readable < 0 && unlock(fd))
        readable = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = readable < 0 ? NULL : fdopendir(readable);
    if (listing)
        fd_take(&readable);
    return listing;
}

static const char *next_name(DIR *listing)
{
    const struct dirent *entry;
    do
        errno = 0, entry = readdir(listing);
    while (entry && (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..")));
    return entry ? entry->d_name : NULL;
}

/* Stops at the first thing that the plan lacks, so it does no more work than the plan did. */
static bool is_as_planned(const Planned *planned, int parent, const char *path)
{
    if (!paths_find(planned->folders, path))
        return paths_find(planned->links, path);
    AUTO_FD folder = scratch_open(parent, path_name(path));
    DIR *listing = open_listing(folder);
    if (!listing)
        return false;
    const char *name;
    while ((name = next_name(listing)) && is_as_planned(planned, folder, path_join(path, name)))
        continue;
    closedir(listing);
    return !name;
}

bool scratch_list_home(const Sandbox *sandbox, int home, Strings *names)
{
    Planned planned = find_planned(sandbox);
    size_t found[2] = {0}; /* without and with a dot, so that neither crowds the other out */
    DIR *listing = open_listing(home);
    if (!listing)
        return false;
    const char *name;
    for (size_t seen = 0; (name = next_name(listing)) && seen < MOST_ENTRIES_READ; seen++) {
        const void *mark = arena_mark();
        bool is_new = !is_as_planned(&planned, home, path_join("home", name));
        arena_release(mark);
        if (is_new && found[*name == '.']++ < MOST_NAMES)
            PUSH(*names, text_format("%s", name));
    }
    int cause = name || found[0] > MOST_NAMES || found[1] > MOST_NAMES ? E2BIG : errno;
    closedir(listing);
    errno = cause;
    return cause == 0;
}
