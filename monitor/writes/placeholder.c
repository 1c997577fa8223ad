#include "monitor/writes/placeholder.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/replace.h"

enum { MARK_NS = 271828100 };

bool is_marked_placeholder(const Stamp *stamp)
{
    return stamp->mtime_ns == 1000000000 + MARK_NS &&
           (S_ISDIR(stamp->mode) || (S_ISREG(stamp->mode) && stamp->size == 0));
}

void placeholder_mark(int folder, const char *name)
{
    utimensat(folder, name, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {1, MARK_NS}},
              AT_SYMLINK_NOFOLLOW);
}

static int lock_byte(int folder, int command, short type, const char *name, Claim claim)
{
    struct flock lock = {type, SEEK_SET, CLAIMS * (off_t)text_hash(name) + claim, 1};
    return fcntl(folder, command, &lock) == 0 ? lock.l_type : F_UNLCK;
}

void name_claim(int folder, const char *name, Claim claim)
{
    lock_byte(folder, F_OFD_SETLK, F_RDLCK, name, claim);
}

bool name_is_claimed(int folder, const char *name, Claim claim)
{
    return lock_byte(folder, F_OFD_GETLK, F_WRLCK, name, claim) != F_UNLCK;
}

/* One that may not be listed cannot be locked either, but can still be written. */
int claims_open(const char *path)
{
    int folder = open_without_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
    return folder >= 0 || errno != EACCES
               ? folder
               : open_without_links(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
}

bool is_live_placeholder(const char *path, const Stamp *stamp)
{
    AUTO_FD folder = is_marked_placeholder(stamp) ? claims_open(path_parent(path)) : -1;
    return folder >= 0 && name_is_claimed(folder, path_name(path), CLAIM_PLACEHOLDER);
}

/* A folder that stays must not keep the mark. */
bool placeholder_remove_if_unused(const Placeholder *target)
{
    const char *name = path_name(target->path);
    AUTO_FD folder = claims_open(path_parent(target->path));
    Stamp now, around;
    name_claim(folder, name, CLAIM_REMOVING);
    if (name_is_claimed(folder, name, CLAIM_USING))
        return false;
    if (!stamp_at(folder, "", &around) || !stamp_at(folder, name, &now) || !now.mode ||
        !(is_marked_placeholder(&now) || stamp_same_contents(&target->as_made, &now)))
        return true;
    bool is_removed = S_ISDIR(now.mode) ? unlinkat(folder, name, AT_REMOVEDIR) == 0
                                        : file_remove(folder, name, &now);
    if (is_removed && is_marked_placeholder(&around))
        placeholder_mark(folder, ".");
    else if (!is_removed && is_marked_placeholder(&now))
        utimensat(folder, name, NULL, AT_SYMLINK_NOFOLLOW);
    return true;
}
