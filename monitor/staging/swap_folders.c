#include "monitor/staging/swap_folders.h"

#include <sys/resource.h>

#include "base/fd.h"
#include "base/replace.h"
#include "base/warning.h"
#include "monitor/staging/folder_search.h"

enum { SPARE_DESCRIPTORS = 64 };

static rlim_t most_descriptors(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    bool is_raised =
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0;
    return is_raised ? limit.rlim_max : limit.rlim_cur;
}

static bool is_sibling(const Swap *a, const Swap *b)
{
    size_t length = (size_t)(a->name - a->changes.at->path);
    return length == (size_t)(b->name - b->changes.at->path) &&
           memcmp(a->changes.at->path, b->changes.at->path, length) == 0;
}

static int open_folder(const char *path)
{
    return open_without_links(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
}

/* Drafts, and old files under their names, go wherever their folder is moved. */
static void follow_folder(Swap *swap, FolderSearch *search)
{
    const Journal *journal = swap->journal;
    Stamp now;
    if (!swap->folder_stamp->mode ||
        (stamp_at(swap->folder, "", &now) && stamp_same_object(swap->folder_stamp, &now)))
        return;
    const char *path =
        folder_search(search, swap->folder_stamp, swap->folder_path, journal->workspace);
    if (!path) {
        warning("the folder of %s has gone since the commit was interrupted; if it was moved, "
                "look in it for old and new files called " DRAFT_PREFIX "%s-*",
                change_name(swap->changes.at, journal->workspace), journal->job->id);
        return;
    }
    fd_close(&swap->folder);
    swap->folder = open_folder(swap->folder_path = path);
}

static void hold_folders(Journal *journal, Swaps swaps)
{
    rlim_t most = most_descriptors();
    FolderSearch search = {0};
    bool is_resumed = journal->folders;
    if (!is_resumed)
        journal->folders = arena_alloc((journal->changes.count + 1) * sizeof *journal->folders);
    EACH (swap, swaps) {
        swap->follows_sibling = swap > swaps.at && is_sibling(swap - 1, swap);
        if (swap->follows_sibling) {
            swap->folder = swap[-1].folder;
            swap->folder_path = swap[-1].folder_path;
            swap->folder_stamp = swap[-1].folder_stamp;
            continue;
        }
        Stamp *stamp = &journal->folders[swap->changes.at - journal->changes.at];
        swap->folder_stamp = stamp;
        swap->folder_path = path_parent(swap->changes.at->path);
        swap->folder = open_folder(swap->folder_path);
        if (is_resumed)
            follow_folder(swap, &search);
        else
            stamp_at(swap->folder, "", stamp); /* without one, the folder counts as moved */
        if ((rlim_t)swap->folder + SPARE_DESCRIPTORS > most)
            fd_close(&swap->folder);
    }
}

Swaps swaps_open(Journal *journal)
{
    Swaps swaps = {0};
    EACH (change, journal->changes) {
        Swap *last = swaps.count ? &swaps.at[swaps.count - 1] : NULL;
        if (last && path_within(change->path, last->changes.at->path))
            last->changes.count++;
        else if (!change_is_in_place(change))
            PUSH(swaps, (Swap){{change, 1, 0},
                               journal,
                               path_name(change->path),
                               text_format(DRAFT_PREFIX "%s-%td", journal->job->id,
                                           change - journal->changes.at)});
    }
    hold_folders(journal, swaps);
    return swaps;
}

void swaps_close(Swaps *swaps)
{
    EACH (swap, *swaps)
        if (!swap->follows_sibling)
            fd_close(&swap->folder);
    swaps->count = 0;
}

Place swap_locate(const Swap *swap, const char *top, const Change *change)
{
    const char *path = swap->changes.at->path, *below = change->path + strlen(path);
    if (!*below && swap->folder >= 0)
        return (Place){swap->folder, -1, top};
    const void *mark = arena_mark();
    const char *start = swap->folder >= 0 ? top : path_join(swap->folder_path, top);
    int folder =
        open_without_links(swap->folder >= 0 ? swap->folder : AT_FDCWD,
                           path_parent(text_format("%s%s", start, below)), O_PATH | O_DIRECTORY, 0);
    arena_release(mark);
    return (Place){folder, folder, *below ? path_name(below) : top};
}

void place_close(Place *place)
{
    fd_close(&place->owned);
}

bool swap_has_stayed(const Swap *swap)
{
    Stamp named;
    if (!stamp_path(swap->folder_path, &named) && errno != ELOOP && errno != EACCES)
        return false;
    if (named.mode && stamp_same_object(swap->folder_stamp, &named))
        return true;
    errno = EAGAIN;
    return false;
}
