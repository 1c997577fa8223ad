#include "monitor/staging/swap.h"

#include <sys/resource.h>

#include "base/fd.h"
#include "base/replace.h"
#include "base/tree.h"
#include "base/warning.h"

enum { SPARE_DESCRIPTORS = 64 };

typedef enum { OLD, NEW } Version;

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

static void hold_folders(Swaps swaps)
{
    rlim_t most = most_descriptors();
    EACH (swap, swaps) {
        swap->follows_sibling = swap > swaps.at && is_sibling(swap - 1, swap);
        if (swap->follows_sibling) {
            swap->folder = swap[-1].folder;
            continue;
        }
        swap->folder = open_parent_without_links(swap->changes.at->path);
        if ((rlim_t)swap->folder + SPARE_DESCRIPTORS > most)
            fd_close(&swap->folder);
    }
}

Swaps swaps_open(const Journal *journal)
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
    hold_folders(swaps);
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
    const char *start = swap->folder >= 0 ? top : path_join(path_parent(path), top);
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

static const Stamp *stamp_of(const Change *change, Version version)
{
    return version == OLD ? &change->before : &change->draft;
}

static bool count_entries(const Place *place, size_t *count)
{
    const void *mark = arena_mark();
    Strings names;
    bool is_listed = tree_names(place->folder, place->name, &names);
    *count += names.count;
    arena_release(mark);
    return is_listed;
}

/* Whether the object called `top` is that version, with nothing added, missing or changed. A writer
 * that has gone has left its mark, so writers are looked for first. */
static bool is_intact(const Swap *swap, const char *top, Version version, bool may_be_open)
{
    size_t expected = 0, found = 1;
    EACH (change, swap->changes) {
        const Stamp *recorded = stamp_of(change, version);
        Stamp now;
        if (!recorded->mode)
            continue;
        AUTO_PLACE place = swap_locate(swap, top, change);
        if ((may_be_open && S_ISREG(recorded->mode) && file_has_writer(place.folder, place.name)) ||
            !stamp_at(place.folder, place.name, &now) || !stamp_same_mode(recorded, &now) ||
            (S_ISDIR(now.mode) && !count_entries(&place, &found)))
            return false;
        expected++;
    }
    return expected == found;
}

/* Swapping one name of a file moves the change time of all its names. */
static bool is_as_found(const Place *place, const Stamp *before)
{
    Stamp now;
    return stamp_at(place->folder, place->name, &now) &&
           (now.links > 1 ? stamp_same_mode : stamp_untouched)(before, &now);
}

static bool rename_between(const Swap *swap, int folder, Version wanted)
{
    const Change *top = swap->changes.at;
    if (top->before.mode && top->after)
        return rename_exchange(folder, swap->draft, swap->name);
    return (wanted == NEW) == (top->after != 0)
               ? rename_to_free_name(folder, swap->draft, swap->name)
               : rename_to_free_name(folder, swap->name, swap->draft);
}

bool swap_forward(Swap *swap)
{
    const Change *top = swap->changes.at;
    AUTO_PLACE place = swap_locate(swap, swap->name, top);
    bool is_ready = (!top->after || is_intact(swap, swap->draft, NEW, false)) &&
                    (!top->before.mode || is_as_found(&place, &top->before));
    swap->is_swapped = is_ready && rename_between(swap, place.folder, NEW);
    if (!swap->is_swapped && (!is_ready || errno == EEXIST || errno == ENOENT))
        errno = EAGAIN;
    return swap->is_swapped;
}

static bool has_folder_stayed(const Swap *swap)
{
    Stamp held, named;
    return swap->folder < 0 || (stamp_at(swap->folder, "", &held) &&
                                stamp_path(path_parent(swap->changes.at->path), &named) &&
                                stamp_same_object(&held, &named));
}

bool swap_is_sound(const Swap *swap)
{
    return (swap->follows_sibling || has_folder_stayed(swap)) &&
           (!swap->changes.at->before.mode || is_intact(swap, swap->draft, OLD, true));
}

static bool keep_in_view(const Swap *swap)
{
    const Change *top = swap->changes.at;
    AUTO_PLACE place = swap_locate(swap, swap->draft, top);
    const char *kept = rename_into_view(place.folder, swap->draft, swap->name);
    if (kept)
        warning("another program wrote to %s during the commit; what it wrote is kept %s",
                change_name(top, swap->journal->workspace),
                kept == swap->name ? "there"
                                   : text_format("beside it, as *%s", strrchr(kept, '.')));
    return kept || errno == ENOENT;
}

/* Fails with ENOTEMPTY if the entry holds something of another program's. */
static bool remove_entry(const Swap *swap, const Change *change, const Stamp *recorded)
{
    AUTO_PLACE place = swap_locate(swap, swap->draft, change);
    Stamp now;
    if (!stamp_at(place.folder, place.name, &now))
        return false;
    errno = ENOTEMPTY;
    return !now.mode ||
           (stamp_same_contents(recorded, &now) &&
            unlinkat(place.folder, place.name, S_ISDIR(now.mode) ? AT_REMOVEDIR : 0) == 0);
}

/* Entry by entry, because a program that stands in a folder can still reach it. */
static bool remove_aside(const Swap *swap, Version version)
{
    bool is_gone = true;
    EACH (change, swap->changes) {
        mode_t mode = stamp_of(change, version)->mode;
        if (!S_ISDIR(mode) || (mode & S_IRWXU) == S_IRWXU)
            continue;
        AUTO_PLACE place = swap_locate(swap, swap->draft, change);
        if (fchmodat(place.folder, place.name, (mode & ALLPERMS) | S_IRWXU, AT_SYMLINK_NOFOLLOW) <
                0 &&
            errno == EIO)
            return false; /* any other failure shows below */
    }
    for (size_t i = swap->changes.count; i-- > 0;) {
        const Change *change = &swap->changes.at[i];
        if (!stamp_of(change, version)->mode && i > 0)
            continue;
        is_gone = remove_entry(swap, change, stamp_of(change, version));
        if (!is_gone && errno != ENOTEMPTY && errno != ELOOP)
            return false;
    }
    return is_gone || keep_in_view(swap);
}

bool swap_finish(const Swap *swap)
{
    return !swap->changes.at->before.mode || remove_aside(swap, OLD);
}

/* After an interruption the names tell: the draft is no longer under its own. */
static bool was_swapped(const Swap *swap, const Stamp *here, const Stamp *aside)
{
    const Change *top = swap->changes.at;
    if (aside->mode)
        return !top->after || !stamp_same_object(aside, &top->draft);
    return swap->is_swapped || (top->after && here->mode && stamp_same_object(here, &top->draft));
}

/* Sets `undone`, and leaves under the draft name what is to be removed. */
static bool swap_back(const Swap *swap, int folder, bool has_old, Undone *undone)
{
    const Change *top = swap->changes.at;
    *undone = UNDONE_TOO_LATE;
    if ((top->before.mode && !has_old) || (top->after && !is_intact(swap, swap->name, NEW, true)))
        return true;
    if (!rename_between(swap, folder, OLD))
        return errno == EEXIST || errno == ENOENT;
    if (top->after && !is_intact(swap, swap->draft, NEW, true))
        return rename_between(swap, folder, NEW) || errno == EEXIST || errno == ENOENT;
    *undone = UNDONE_RESTORED;
    return true;
}

bool swap_undo(Swap *swap, Undone *undone)
{
    AUTO_PLACE place = swap_locate(swap, swap->name, swap->changes.at);
    Stamp here, aside;
    *undone = UNDONE_NOT_NEEDED;
    if (place.folder < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
    if (!rename_resume_exchange(place.folder, swap->draft, swap->name) ||
        !stamp_at(place.folder, swap->name, &here) ||
        !stamp_at(place.folder, swap->draft, &aside) ||
        (was_swapped(swap, &here, &aside) && !swap_back(swap, place.folder, aside.mode, undone)))
        return false;
    return remove_aside(swap, *undone == UNDONE_TOO_LATE ? OLD : NEW);
}
