#include "launcher/workspace/folder_index.h"

#include <dirent.h>

#include "base/fd.h"
#include "base/path.h"

enum { MOST_FOLDERS = 50000, STEPS_AT_ONCE = 64, ENTRIES_PER_STEP = 32, FIRST_PAUSE_MS = 5 };

/* A folder that has changed counts only if its parent's entries have not. */
static void add_child(FolderIndex *index, int parent, const char *path, const char *name)
{
    Stamp child, around;
    if (stamp_at(parent, name, &child) && S_ISDIR(child.mode) &&
        (child.ctime_ns < index->began_ns ||
         (stamp_at(parent, "", &around) && around.ctime_ns < index->began_ns)))
        PUSH(index->folders, (IndexedFolder){path_join(path, name), child});
}

/* Returns how many steps it took. Two links mean no subfolder, where links are counted at all. */
static size_t list_next(FolderIndex *index)
{
    IndexedFolder next = index->folders.at[index->listed++];
    size_t entries = 0, known = index->folders.count;
    Stamp now;
    if (!S_ISDIR(next.stamp.mode) || next.stamp.links == 2)
        return 0;
    AUTO_FD fd = open_without_links(AT_FDCWD, next.path, O_RDONLY | O_DIRECTORY, 0);
    DIR *listing =
        stamp_at(fd, "", &now) && stamp_same_object(&next.stamp, &now) ? fdopendir(fd) : NULL;
    if (!listing)
        return 1;
    fd_take(&fd);
    for (const struct dirent *entry;
         index->folders.count < MOST_FOLDERS && (entry = readdir(listing)); entries++)
        if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
            !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            add_child(index, dirfd(listing), next.path, entry->d_name);
    closedir(listing);
    return 1 + entries / ENTRIES_PER_STEP + index->folders.count - known;
}

static void take_steps(FolderIndex *index, int64_t pause_ms)
{
    for (size_t steps = 0; steps < STEPS_AT_ONCE && index->listed < index->folders.count;)
        steps += list_next(index);
    if (index->listed == index->folders.count || index->folders.count >= MOST_FOLDERS ||
        !loop_set_timer(&index->timer, pause_ms))
        loop_close(&index->timer);
}

static void on_timer(void *index)
{
    take_steps(index, 0);
}

void folder_index_open(FolderIndex *index, Strings roots, int64_t began_ns)
{
    *index = (FolderIndex){began_ns, .timer = WATCH(-1, on_timer, index)};
    EACH (root, roots) {
        IndexedFolder top = {*root};
        if (stamp_path(*root, &top.stamp) && top.stamp.mode)
            PUSH(index->folders, top);
    }
}

void folder_index_begin(FolderIndex *index)
{
    take_steps(index, FIRST_PAUSE_MS);
}

static int compare_paths(const void *a, const void *b)
{
    return path_compare(((const IndexedFolder *)a)->path, ((const IndexedFolder *)b)->path);
}

void folder_index_close(FolderIndex *index)
{
    loop_close(&index->timer);
    SORT(index->folders, compare_paths);
}

const Stamp *folder_index_find(const FolderIndex *index, const char *path)
{
    const IndexedFolder *found = index->folders.count
                                     ? bsearch(&(IndexedFolder){path}, index->folders.at,
                                               index->folders.count, sizeof *found, compare_paths)
                                     : NULL;
    return found ? &found->stamp : NULL;
}
