#include "monitor/writes/placeholder.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/replace.h"

enum { MARK_NS = 271828100 };
enum { FOLDER_BYTE, FIRST_NAME_BYTE };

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

static int lock_bytes(int folder, int command, short type, off_t start, off_t length)
{
    struct flock lock = {type, SEEK_SET, start, length};
    return fcntl(folder, command, &lock) == 0 ? lock.l_type : F_UNLCK;
}

static off_t byte_of(const char *name, Claim claim)
{
    return FIRST_NAME_BYTE + CLAIMS * (off_t)text_hash(name) + claim;
}

void name_claim(int folder, const char *name, Claim claim)
{
    lock_bytes(folder, F_OFD_SETLK, F_RDLCK, byte_of(name, claim), 1);
}

bool name_is_claimed(int folder, const char *name, Claim claim)
{
    return lock_bytes(folder, F_OFD_GETLK, F_WRLCK, byte_of(name, claim), 1) != F_UNLCK;
}

void names_release(int folder)
{
    lock_bytes(folder, F_OFD_SETLK, F_UNLCK, FIRST_NAME_BYTE, 0);
}

void folder_claim(int folder)
{
    lock_bytes(folder, F_OFD_SETLK, F_RDLCK, FOLDER_BYTE, 1);
}

/* One that loses its mark stays a placeholder, but only while its maker claims the folder. The
 * second look shows that no such run removed it and ended in between. */
bool is_no_placeholder(int folder, const char *name)
{
    Stamp first, second;
    return stamp_at(folder, name, &first) && first.mode && !is_marked_placeholder(&first) &&
           lock_bytes(folder, F_OFD_GETLK, F_WRLCK, FOLDER_BYTE, 1) == F_UNLCK &&
           stamp_at(folder, name, &second) && stamp_same_object(&first, &second);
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
