#include "monitor/staging/folder_index.h"

#include "base/fd.h"
#include "base/path.h"

enum { MOST_FOLDERS = 50000, MOST_NAMES = 1 << 20 };
/* The work that is done in one go, counted in entries read. */
enum { STEPS_AT_ONCE = 1000, STEPS_PER_FOLDER = 16, FIRST_PAUSE_MS = 5 };

static uint64_t name_hash(const char *folder, const char *name)
{
    return (uint64_t)text_hash(folder) << 32 | text_hash(name);
}

/* A folder that has changed counts only if its parent's entries have not. */
static void add_child(FolderIndex *index, int parent, const char *path, const char *name)
{
    Stamp child, around;
    if (stamp_at(parent, name, &child) && S_ISDIR(child.mode) &&
        (child.ctime_ns < index->began_ns ||
         (stamp_at(parent, "", &around) && around.ctime_ns < index->began_ns)))
        PUSH(index->folders, (IndexedFolder){path_join(path, name), child});
}

static void open_next(FolderIndex *index)
{
    IndexedFolder next = index->folders.at[index->opened++];
    AUTO_FD fd = open_without_links(AT_FDCWD, next.path, O_RDONLY | O_DIRECTORY, 0);
    Stamp now;
    if (stamp_at(fd, "", &now) && stamp_same_object(&next.stamp, &now) &&
        (index->listing = fdopendir(fd)))
        fd_take(&fd);
    index->names_before = index->names.count;
}

/* The names of a folder that has changed meanwhile may include some that came later. */
static void close_listing(FolderIndex *index)
{
    Stamp now;
    if (!stamp_at(dirfd(index->listing), "", &now) || now.ctime_ns >= index->began_ns)
        index->names.count = index->names_before;
    closedir(index->listing);
    index->listing = NULL;
}

static void read_next(FolderIndex *index)
{
    const char *path = index->folders.at[index->opened - 1].path;
    const struct dirent *entry = readdir(index->listing);
    if (!entry)
        close_listing(index);
    else if (entry->d_type != DT_DIR)
        PUSH(index->names, name_hash(path, entry->d_name));
    if (entry && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
        !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
        add_child(index, dirfd(index->listing), path, entry->d_name);
}

static bool has_more(const FolderIndex *index)
{
    return (index->listing || index->opened < index->folders.count) &&
           index->folders.count < MOST_FOLDERS && index->names.count < MOST_NAMES;
}

static void take_steps(FolderIndex *index, int64_t pause_ms)
{
    for (size_t steps = 0; steps < STEPS_AT_ONCE && has_more(index);) {
        steps += index->listing ? 1 : STEPS_PER_FOLDER;
        (index->listing ? read_next : open_next)(index);
    }
    if (!has_more(index) || !loop_set_timer(&index->timer, pause_ms))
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
    if (index->listing)
        close_listing(index);
    SORT(index->folders, compare_paths);
    SORT(index->names, numbers_compare);
}

bool folder_index_had(const FolderIndex *index, const char *path)
{
    uint64_t hash = name_hash(path_parent(path), path_name(path));
    return index->names.count &&
           bsearch(&hash, index->names.at, index->names.count, sizeof hash, numbers_compare);
}

const Stamp *folder_index_find(const FolderIndex *index, const char *path)
{
    const IndexedFolder *found = index->folders.count
                                     ? bsearch(&(IndexedFolder){path}, index->folders.at,
                                               index->folders.count, sizeof *found, compare_paths)
                                     : NULL;
    return found ? &found->stamp : NULL;
}
