#include "monitor/staging/folder_search.h"

#include <dirent.h>

#include "base/fd.h"
#include "base/interrupt.h"
#include "base/path.h"

enum { MOST_FOLDERS = 100000 };

typedef struct SeenFolder {
    const char *path;
    uint64_t inode;
} SeenFolder;

static void list_next(FolderSearch *search)
{
    const char *path = search->seen.at[search->listed++].path;
    AUTO_FD fd = open_without_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return;
    int folder = fd_take(&fd);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        struct stat info;
        interrupt_poll();
        if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) || text_equal(name, ".") ||
            text_equal(name, "..") || fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW) < 0 ||
            !S_ISDIR(info.st_mode) || info.st_dev != search->device)
            continue;
        const char *child = path_join(path, name);
        if (!text_equal(child, search->inside))
            PUSH(search->seen, (SeenFolder){child, info.st_ino});
    }
    closedir(listing);
}

/* The folders on the way up may be gone as well. */
static void widen(FolderSearch *search, const char *old_path)
{
    struct stat info;
    search->inside = search->top ? search->top : "";
    search->top = path_parent(search->top ? search->top : old_path);
    if (lstat(search->top, &info) < 0 || !S_ISDIR(info.st_mode))
        return;
    if (!search->seen.count)
        search->device = info.st_dev;
    if (info.st_dev == search->device)
        PUSH(search->seen, (SeenFolder){search->top, info.st_ino});
}

static bool is_the_one(const SeenFolder *seen, const Stamp *folder)
{
    Stamp now;
    return seen->inode == folder->inode && stamp_path(seen->path, &now) &&
           stamp_same_object(folder, &now);
}

const char *folder_search(FolderSearch *search, const Stamp *folder, const char *old_path,
                          const char *workspace)
{
    for (size_t next = 0;;) {
        for (; next < search->seen.count; next++)
            if (is_the_one(&search->seen.at[next], folder))
                return search->seen.at[next].path;
        if (search->seen.count >= MOST_FOLDERS)
            return NULL;
        if (search->listed < search->seen.count)
            list_next(search);
        else if (search->top && path_within(path_parent(workspace), search->top) &&
                 path_within(path_parent(old_path), search->top))
            return NULL;
        else
            widen(search, old_path);
    }
}
