#include "monitor/staging/upper.h"

#include <linux/limits.h>
#include <search.h>
#include <sys/xattr.h>

#include "base/fd.h"

#define OVERLAY "user.overlay."

typedef struct {
    uint64_t inode;
    mode_t mode;
} Unlocked;

static int by_inode(const void *a, const void *b)
{
    const Unlocked *first = a, *second = b;
    return (first->inode > second->inode) - (first->inode < second->inode);
}

bool upper_stamp(Upper *upper, int folder, const char *name, Stamp *stamp)
{
    if (!stamp_at(folder, name, stamp))
        return false;
    mode_t mode = stamp->mode;
    if (S_ISCHR(mode) || S_ISSOCK(mode))
        *stamp = (Stamp){0};
    const Unlocked *const *earlier =
        stamp->links > 1 ? tfind(&(Unlocked){stamp->inode}, &upper->unlocked, by_inode) : NULL;
    if (earlier)
        stamp->mode = (*earlier)->mode;
    mode_t needed = S_ISDIR(mode) ? S_IRUSR | S_IXUSR : S_ISREG(mode) ? S_IRUSR : 0;
    if ((mode & needed) == needed)
        return true;
    if (stamp->links > 1 && S_ISREG(mode)) {
        Unlocked *file = must_have(malloc(sizeof *file));
        *file = (Unlocked){stamp->inode, mode};
        must_have(tsearch(file, &upper->unlocked, by_inode));
    }
    return fchmodat(folder, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0;
}

bool upper_is_opaque(int folder)
{
    char value = 0;
    return fgetxattr(folder, OVERLAY "opaque", &value, 1) == 1 && value == 'y';
}

bool upper_clear_opaque(int folder)
{
    return fremovexattr(folder, OVERLAY "opaque") == 0;
}

bool upper_mark_deleted(int folder, const char *name)
{
    return mknodat(folder, name, S_IFCHR, 0) == 0;
}

bool upper_is_copy(int fd)
{
    return fgetxattr(fd, OVERLAY "origin", NULL, 0) >= 0;
}

bool upper_is_layer(const char *source)
{
    return strchr(source, '/') == strrchr(source, '/');
}

bool upper_attribute_counts(const char *name)
{
    return text_starts(name, "system.posix_acl_") ||
           (text_starts(name, "user.") && !text_starts(name, OVERLAY));
}

UpperMarks upper_marks(int fd)
{
    char names[256];
    ssize_t size = flistxattr(fd, names, sizeof names);
    UpperMarks marks = {size < 0 && upper_is_copy(fd), size < 0};
    for (ssize_t at = 0; at < size; at += (ssize_t)strlen(names + at) + 1) {
        marks.is_copy |= text_equal(names + at, OVERLAY "origin");
        marks.may_have_attributes |= upper_attribute_counts(names + at);
    }
    return marks;
}

static bool differs_in(int staged, int real, const char *name)
{
    static char ours[XATTR_SIZE_MAX], theirs[XATTR_SIZE_MAX];
    ssize_t size = fgetxattr(staged, name, ours, sizeof ours);
    return size >= 0 && (fgetxattr(real, name, theirs, sizeof theirs) != size ||
                         memcmp(ours, theirs, (size_t)size) != 0);
}

/* A chmod rewrites an access list, so that counts only where the real file has none. */
bool upper_has_own_attributes(int staged, int real)
{
    static char names[XATTR_LIST_MAX];
    ssize_t size = flistxattr(staged, names, sizeof names);
    for (const char *name = names; name < names + size; name += strlen(name) + 1)
        if (upper_attribute_counts(name) &&
            (text_starts(name, "user.") ? differs_in(staged, real, name)
                                        : fgetxattr(real, name, NULL, 0) < 0 && errno == ENODATA))
            return true;
    return false;
}
