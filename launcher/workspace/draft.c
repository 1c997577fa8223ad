#include "launcher/workspace/draft.h"

#include "base/contents.h"
#include "base/fd.h"
#include "base/replace.h"
#include "base/tree.h"

/* If the old file has gone, the swap will notice. One that may not be read is reached by its path
 * alone, which is enough for its access list. */
static bool inherit_attributes(const Swap *swap, const Change *change, int file)
{
    if (!S_ISREG(change->before.mode))
        return true;
    AUTO_PLACE place = swap_locate(swap, swap->name, change);
    AUTO_FD old = contents_open(place.folder, place.name, change->before.mode);
    if (old < 0 && errno == EACCES)
        old = open_without_links(place.folder, place.name, O_PATH, 0);
    return old >= 0 ? file_copy_attributes(old, file) : errno == ENOENT || errno == ELOOP;
}

/* A setuid or setgid bit is never carried over to new contents. */
static bool write_file(const Swap *swap, Change *change, int source, const Place *place)
{
    AUTO_FD file =
        openat(place->folder, place->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 || !contents_copy(source, file) || !inherit_attributes(swap, change, file) ||
        fchmod(file, change->after & ACCESSPERMS) < 0 || !stamp_at(file, "", &change->draft))
        return false;
    errno = EIO; /* the staged file did not survive a crash */
    return change->draft.size == change->size &&
           (swap->journal->changes.count > FEW_CHANGES || fsync(file) == 0);
}

static bool make_node(const Place *place, mode_t mode)
{
    mode_t bits = S_ISDIR(mode) ? (mode & ALLPERMS) | S_IRWXU : mode & ACCESSPERMS;
    return (S_ISDIR(mode) ? mkdirat : mkfifoat)(place->folder, place->name, S_IRWXU) == 0 &&
           fchmodat(place->folder, place->name, bits, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool make_link(const Place *place, int source)
{
    AUTO_BUFFER target = {0};
    return contents_read(source, S_IFLNK, 0, &target) &&
           symlinkat(target.data, place->folder, place->name) == 0;
}

static bool write_entry(const Swap *swap, Change *change)
{
    mode_t mode = change->after;
    bool has_contents = S_ISREG(mode) || S_ISLNK(mode);
    AUTO_PLACE place = swap_locate(swap, swap->draft, change);
    AUTO_FD source = has_contents ? contents_open(swap->journal->store, change->source, mode) : -1;
    if (place.folder < 0 || (has_contents && source < 0))
        return false;
    if (S_ISREG(mode))
        return write_file(swap, change, source, &place);
    return (S_ISLNK(mode) ? make_link(&place, source) : make_node(&place, mode)) &&
           stamp_at(place.folder, place.name, &change->draft);
}

bool draft_write(Swap *swap)
{
    EACH (change, swap->changes)
        if (change->after && !write_entry(swap, change))
            return false;
    return true;
}

bool draft_remove(Swap *swap)
{
    AUTO_PLACE place = swap_locate(swap, swap->draft, swap->changes.at);
    if (place.folder < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
    return tree_remove(place.folder, place.name);
}
