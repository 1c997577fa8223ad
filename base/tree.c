#include "base/tree.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/path.h"
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/random.h>

enum { DEEPEST_RECURSION = 64 };

bool tree_names(int folder, const char *path, Strings *names)
{
    AUTO_FD fd = open_without_links(folder, path, O_RDONLY | O_DIRECTORY, 0);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    *names = (Strings){0};
    if (!listing)
        return false;
    fd_take(&fd);
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(listing)))
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            PUSH(*names, text_copy(entry->d_name, strlen(entry->d_name)));
    int cause = errno;
    closedir(listing);
    paths_sort(names);
    errno = cause;
    return cause == 0;
}

/* A folder that lies too deep is moved up to `top`, where a later pass finds it. */
static bool remove_below(int folder, const char *name, int top, int depth)
{
    if (unlinkat(folder, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return false;
    if (faccessat(folder, name, R_OK | W_OK | X_OK, 0) < 0 &&
        fchmodat(folder, name, 0700, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    if (depth == DEEPEST_RECURSION)
        return renameat(folder, name, top, random_name(16)) == 0;
    AUTO_FD inside = openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    for (Strings names; inside >= 0 && tree_names(inside, ".", &names);) {
        if (!names.count)
            return unlinkat(folder, name, AT_REMOVEDIR) == 0 || errno == ENOENT;
        EACH (child, names)
            if (!remove_below(inside, *child, depth ? top : inside, depth + 1))
                return false;
    }
    return errno == ENOENT;
}

bool tree_remove(int folder, const char *name)
{
    return remove_below(folder, name, -1, 0);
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
