#include "monitor/staging/swap.h"

#include "base/contents.h"
#include "base/fd.h"
#include "base/interrupt.h"
#include "base/replace.h"
#include "base/tree.h"
#include "base/warning.h"
#include "monitor/staging/inspect.h"

typedef enum { OLD, NEW } Version;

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

static uint64_t *digest_of(const Swap *swap, const Change *change)
{
    const Journal *journal = swap->journal;
    return journal->digests ? &journal->digests[change - journal->changes.at] : NULL;
}

static bool has_digest(const Swap *swap, const Change *change)
{
    return digest_of(swap, change) && *digest_of(swap, change) != NO_DIGEST;
}

/* Renaming a folder does not move the change times of what is in it, so there they still tell. */
static bool has_same_change_time(const Swap *swap, const Change *change, const Stamp *recorded,
                                 const Stamp *now)
{
    return change == swap->changes.at || recorded->links != 1 || !S_ISREG(recorded->mode) ||
           recorded->ctime_ns == now->ctime_ns;
}

/* One that the command has made unreadable is judged by its stamp alone. */
static bool has_staged_bytes(const Swap *swap, const Change *change, const Place *place)
{
    AUTO_FD placed = contents_open(place->folder, place->name, S_IFREG);
    if (placed < 0)
        return errno == EACCES;
    AUTO_FD staged = contents_open(swap->journal->store, change->source, S_IFREG);
    return contents_equal(placed, staged, S_IFREG);
}

/* Whether nobody is writing to a file or has changed its bytes. */
static bool is_unwritten(const Swap *swap, const Change *change, Version version,
                         const Place *place, Stamp *now)
{
    bool compares = version == OLD && has_digest(swap, change);
    Inspection found;
    if (!inspect_file(place->folder, place->name, compares ? change->before.size : 0, &found) ||
        found.has_writer)
        return false;
    *now = found.stamp;
    if (version == NEW)
        return change != swap->changes.at || has_staged_bytes(swap, change, place);
    return !compares || found.digest == *digest_of(swap, change);
}

bool swap_has_old_bytes(const Swap *swap, const Change *change)
{
    if (!has_digest(swap, change))
        return true;
    AUTO_PLACE place = swap_locate(swap, swap->name, change);
    Inspection found;
    return inspect_file(place.folder, place.name, change->before.size, &found) &&
           found.digest == *digest_of(swap, change);
}

/* Whether the object called `top` is that version, with nothing added, missing or changed. */
static bool is_intact(const Swap *swap, const char *top, Version version, bool was_in_view)
{
    size_t expected = 0, found = 1;
    EACH (change, swap->changes) {
        const Stamp *recorded = stamp_of(change, version);
        Stamp now;
        if (!recorded->mode)
            continue;
        interrupt_poll();
        AUTO_PLACE place = swap_locate(swap, top, change);
        if (!(was_in_view && S_ISREG(recorded->mode)
                  ? is_unwritten(swap, change, version, &place, &now)
                  : stamp_at(place.folder, place.name, &now)) ||
            !stamp_same_mode(recorded, &now) ||
            !has_same_change_time(swap, change, recorded, &now) ||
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
    if (!swap->follows_sibling && !swap_has_stayed(swap))
        return false;
    AUTO_PLACE place = swap_locate(swap, swap->name, top);
    bool is_ready = !top->after || is_intact(swap, swap->draft, NEW, false);
    bool needs_lease = S_ISREG(top->before.mode) && top->before.size && !has_digest(swap, top);
    AUTO_FD lease = needs_lease ? lease_take(place.folder, swap->name) : -1;
    is_ready = is_ready && (!top->before.mode || is_as_found(&place, &top->before));
    swap->is_swapped = is_ready && rename_between(swap, place.folder, NEW);
    if (!swap->is_swapped && (!is_ready || errno == EEXIST || errno == ENOENT))
        errno = EAGAIN;
    if (swap->is_swapped && lease_is_broken(lease))
        *digest_of(swap, top) = SPOILT_DIGEST;
    return swap->is_swapped;
}

bool swap_is_sound(const Swap *swap)
{
    return (swap->follows_sibling || swap_has_stayed(swap)) &&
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

/* Never under its own name, which another program may have freed on purpose. */
static bool keep_old(const Swap *swap, int folder, const char **suffix)
{
    const char *kept = rename_into_view(folder, swap->draft,
                                        text_format("%.200s.kept-%s", swap->name, random_name(6)));
    *suffix = kept ? strrchr(kept, '.') : NULL;
    return kept || errno == ENOENT;
}

/* Fails with ENOTEMPTY if the entry holds something of another program's. */
static bool remove_entry(const Swap *swap, const Change *change, const Stamp *recorded)
{
    AUTO_PLACE place = swap_locate(swap, swap->draft, change);
    Stamp now;
    if (!stamp_at(place.folder, place.name, &now))
        return false;
    bool is_ours =
        stamp_same_contents(recorded, &now) && has_same_change_time(swap, change, recorded, &now);
    if (!now.mode || (is_ours && (unlinkat(place.folder, place.name,
                                           S_ISDIR(now.mode) ? AT_REMOVEDIR : 0) == 0 ||
                                  errno == ENOENT)))
        return true;
    if (!is_ours || errno == EISDIR || errno == ENOTDIR)
        errno = ENOTEMPTY;
    return false;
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
        interrupt_poll();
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
    if (*undone != UNDONE_TOO_LATE)
        return remove_aside(swap, NEW);
    const char *name = change_name(swap->changes.at, swap->journal->workspace), *suffix;
    if (!keep_old(swap, place.folder, &suffix))
        return false;
    warning("%s stays committed, because another program has changed it since%s%s", name,
            suffix ? "; the old one is kept beside it, as *" : "", suffix ? suffix : "");
    return true;
}
