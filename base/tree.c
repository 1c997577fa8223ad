#include "base/tree.h"

#include <dirent.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/interrupt.h"
#include "base/path.h"

enum { DEEPEST_RECURSION = 64 };

#define AUTO_LISTING __attribute__((cleanup(close_listing))) DIR *

static void close_listing(DIR **listing)
{
    int cause = errno;
    if (*listing)
        closedir(*listing);
    errno = cause;
}

static DIR *open_listing(int folder, const char *path)
{
    AUTO_FD fd = open_without_links(folder, path, O_RDONLY | O_DIRECTORY, 0);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (listing)
        fd_take(&fd);
    return listing;
}

/* NULL at the end, with errno 0 unless reading failed. */
static const char *next_name(DIR *listing)
{
    interrupt_poll();
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            return entry->d_name;
    return NULL;
}

bool tree_budget_spend(TreeBudget *budget, size_t path_length)
{
    if (!budget->paths || budget->bytes < path_length)
        return errno = E2BIG, false;
    budget->paths--;
    budget->bytes -= path_length;
    return true;
}

bool tree_names_within(int folder, const char *path, size_t folder_length, TreeBudget budget,
                       Strings *names)
{
    AUTO_LISTING listing = open_listing(folder, path);
    *names = (Strings){0};
    if (!listing)
        return false;
    for (const char *name; (name = next_name(listing)) &&
                           tree_budget_spend(&budget, folder_length + 1 + strlen(name));)
        PUSH(*names, text_copy(name, strlen(name)));
    if (errno)
        return false;
    paths_sort(names);
    return true;
}

bool tree_names(int folder, const char *path, Strings *names)
{
    return tree_names_within(folder, path, 0, (TreeBudget){SIZE_MAX, SIZE_MAX}, names);
}

static bool move_up(int folder, const char *name, int top)
{
    const void *mark = arena_mark();
    bool is_moved = renameat(folder, name, top, random_name(16)) == 0;
    arena_release(mark);
    return is_moved;
}

/* A folder that lies too deep is moved up to `top`, where a later pass finds it. */
static bool remove_below(int folder, const char *name, int top, int depth)
{
    if (unlinkat(folder, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return false;
    if (unlinkat(folder, name, AT_REMOVEDIR) == 0)
        return true;
    if (faccessat(folder, name, R_OK | W_OK | X_OK, 0) < 0 &&
        fchmodat(folder, name, 0700, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    if (depth == DEEPEST_RECURSION)
        return move_up(folder, name, top);
    AUTO_LISTING listing = open_listing(folder, name);
    for (; listing; rewinddir(listing)) {
        bool is_empty = true;
        for (const char *child; (child = next_name(listing)); is_empty = false)
            if (!remove_below(dirfd(listing), child, depth ? top : dirfd(listing), depth + 1))
                return false;
        if (errno)
            break;
        if (unlinkat(folder, name, AT_REMOVEDIR) == 0)
            return true;
        if (is_empty)
            break;
    }
    return errno == ENOENT;
}

bool tree_remove(int folder, const char *name)
{
    return remove_below(folder, name, -1, 0);
}

bool tree_remove_path(const char *path)
{
    AUTO_FD parent = open_parent_without_links(path);
    return parent >= 0 && tree_remove(parent, path_name(path));
}

bool tree_replace_file(int folder, const char *name, const char *contents)
{
    const char *draft = text_format(".%s.%s", name, random_name(8));
    AUTO_FD fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && write_all(fd, contents, strlen(contents)) && fdatasync(fd) == 0 &&
        renameat(folder, draft, folder, name) == 0)
        return true;
    int cause = errno;
    unlinkat(folder, draft, 0);
    errno = cause;
    return false;
}

const char *random_name(size_t digits)
{
    unsigned long words[2];
    if (getrandom(words, sizeof words, 0) != sizeof words) {
        perror("cordon: the kernel gives no random numbers");
        _exit(EXIT_CORDON);
    }
    return text_copy(text_format("%016lx%016lx", words[0], words[1]), digits);
}
