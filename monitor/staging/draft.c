#include "monitor/staging/draft.h"

#include <sys/sendfile.h>
#include <sys/xattr.h>

#include "base/attributes.h"
#include "base/contents.h"
#include "base/fd.h"
#include "base/tree.h"
#include "base/warning.h"
#include "monitor/staging/cancel.h"
#include "monitor/staging/upper.h"

enum { SMALL_FILE = 4096 };

/* An overlay changes only files of the caller's own, but a file that is granted by itself may be
 * anyone's. */
static void inherit_owner(const Swap *swap, const Change *change, int old, int file)
{
    struct stat info, own;
    if (fstat(old, &info) < 0 ||
        (fstat(file, &own) == 0 && info.st_uid == own.st_uid && info.st_gid == own.st_gid))
        return;
    bool is_granted_alone = upper_is_layer(change->source);
    if ((is_granted_alone || info.st_uid == geteuid()) && !owner_copy(old, file) &&
        is_granted_alone)
        warning("%s had another owner or group, and now has yours",
                change_name(change, swap->journal->workspace));
}

static bool is_not_the_commands(const char *name)
{
    return !upper_attribute_counts(name);
}

/* A copy of a real file, edited or moved, brings that file's attributes along. A new file takes
 * those of the one that it replaces. If that has gone, the swap will notice. */
static bool inherit_attributes(const Swap *swap, const Change *change, bool is_copy, int file)
{
    bool replaces = S_ISREG(change->before.mode);
    if ((is_copy || replaces) && !access_list_remove(file))
        return false;
    if (!replaces)
        return true;
    AUTO_PLACE place = swap_locate(swap, swap->name, change);
    AUTO_FD old = contents_open(place.folder, place.name, change->before.mode);
    if (old < 0 && errno == EACCES)
        old = open_without_links(place.folder, place.name, O_PATH, 0);
    if (old < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
    inherit_owner(swap, change, old, file);
    return flistxattr(old, NULL, 0) == 0 ||
           attributes_copy(old, file, is_copy ? is_not_the_commands : NULL);
}

static bool copy_staged_attributes(const Swap *swap, const Change *change, int source, int to)
{
    if (attributes_copy(source, to, upper_attribute_counts))
        return true;
    if (errno == ENOTSUP)
        warning("the file system of %s takes no extended attributes, so some are not committed",
                change_name(change, swap->journal->workspace));
    return errno == ENOTSUP;
}

/* One block has no holes to keep, so it needs no seeking or truncating. */
static bool copy_contents(int source, int file, int64_t size)
{
    struct stat info;
    ssize_t copied = 1;
    if (size > SMALL_FILE)
        return contents_copy(source, file);
    for (off_t at = 0; copied > 0 && at < size;)
        copied = sendfile(file, source, &at, SMALL_FILE + 1);
    return copied >= 0 && fstat(source, &info) == 0 &&
           futimens(file, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, info.st_mtim}) == 0;
}

/* A setuid or setgid bit is never carried over to new contents. */
static bool write_file(const Swap *swap, Change *change, int source, const Place *place)
{
    UpperMarks marks = upper_marks(source);
    AUTO_FD file =
        openat(place->folder, place->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 || !copy_contents(source, file, change->size) ||
        !inherit_attributes(swap, change, marks.is_copy, file) ||
        (marks.may_have_attributes && !copy_staged_attributes(swap, change, source, file)) ||
        fchmod(file, change->after & ACCESSPERMS) < 0 || !stamp_at(file, "", &change->draft))
        return false;
    errno = EIO; /* the staged file did not survive a crash */
    return change->draft.size == change->size &&
           (swap->journal->changes.count > FEW_CHANGES || fsync(file) == 0);
}

/* One that only holds a write target has no source. */
static bool make_folder(const Swap *swap, const Change *change, const Place *place)
{
    if (mkdirat(place->folder, place->name, S_IRWXU) < 0)
        return false;
    AUTO_FD folder = open_without_links(place->folder, place->name, O_RDONLY | O_DIRECTORY, 0);
    AUTO_FD source =
        change->source ? open_without_links(swap->journal->store, change->source, O_PATH, 0) : -1;
    return folder >= 0 && (source < 0 || copy_staged_attributes(swap, change, source, folder)) &&
           fchmod(folder, (change->after & ALLPERMS) | S_IRWXU) == 0;
}

static bool make_fifo(const Place *place, mode_t mode)
{
    return mkfifoat(place->folder, place->name, 0) == 0 &&
           fchmodat(place->folder, place->name, mode & ACCESSPERMS, AT_SYMLINK_NOFOLLOW) == 0;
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
    return (S_ISDIR(mode)   ? make_folder(swap, change, &place)
            : S_ISLNK(mode) ? make_link(&place, source)
                            : make_fifo(&place, mode)) &&
           stamp_at(place.folder, place.name, &change->draft);
}

bool draft_write(Swap *swap)
{
    if (!swap->follows_sibling && !swap_has_stayed(swap))
        return false;
    EACH (change, swap->changes)
        if (!commit_may_go_on() || (change->after && !write_entry(swap, change)))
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
