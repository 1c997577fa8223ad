#include "base/attributes.h"

#include <linux/limits.h>
#include <stdio.h>
#include <sys/xattr.h>

#include "base/fd.h"
#include "base/text.h"

#define ACCESS_LIST "system.posix_acl_access"

bool owner_copy(int from, int to)
{
    struct stat old, new;
    return fstat(from, &old) == 0 && fstat(to, &new) == 0 &&
           ((old.st_uid == new.st_uid &&old.st_gid == new.st_gid) ||
            fchown(to, old.st_uid, old.st_gid) == 0);
}

static bool copy_one(const char *from, int to, const char *name)
{
    static char value[XATTR_SIZE_MAX];
    /* These vouch for the old contents, and the kernel too drops them on a write. */
    if (text_equal(name, "security.capability") || text_equal(name, "security.ima") ||
        text_equal(name, "security.evm"))
        return true;
    ssize_t size = getxattr(from, name, value, sizeof value);
    if (size < 0)
        return errno == ENODATA;
    /* A security module's label is the module's to give. */
    return fsetxattr(to, name, value, (size_t)size, 0) == 0 || text_starts(name, "security.");
}

bool attributes_copy(int from, int to, bool (*is_wanted)(const char *name))
{
    static char names[XATTR_LIST_MAX];
    char path[32]; /* the calls that take a descriptor refuse one from O_PATH */
    snprintf(path, sizeof path, "/proc/self/fd/%d", from);
    ssize_t size = flistxattr(from, names, sizeof names);
    if (size < 0 && errno == EBADF)
        size = listxattr(path, names, sizeof names);
    bool has_list = false;
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        if (is_wanted && !is_wanted(name))
            continue;
        if (text_equal(name, ACCESS_LIST))
            has_list = true;
        else if (!copy_one(path, to, name))
            return false;
    }
    /* Last, because it can take away the right to set the others. */
    return size < 0 ? errno == ENOTSUP : !has_list || copy_one(path, to, ACCESS_LIST);
}

bool access_list_remove(int fd)
{
    return fgetxattr(fd, ACCESS_LIST, NULL, 0) < 0 || fremovexattr(fd, ACCESS_LIST) == 0;
}
