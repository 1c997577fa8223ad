#include "sandbox/mount_calls.h"

#include <sys/syscall.h>

#include "base/fd.h"

enum { CALL_OPEN_TREE_ATTR = 467 }; /* since Linux 6.15 */

bool mount_move(int mount, int folder, const char *name)
{
    return mount >= 0 && folder >= 0 &&
           syscall(SYS_move_mount, mount, "", folder, name,
                   MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

bool mount_restrict(int mount, unsigned attributes, unsigned recursion)
{
    struct mount_attr change = {.attr_set = attributes | MOUNT_ATTR_NOSUID};
    return mount >= 0 && syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | recursion, &change,
                                 sizeof change) == 0;
}

int mount_clone_at(int folder, const char *name, unsigned attributes)
{
    unsigned flags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH |
                     AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT;
    static bool takes_two_calls;
    struct mount_attr change = {.attr_set = attributes | MOUNT_ATTR_NOSUID};
    if (folder < 0)
        return -1;
    if (!takes_two_calls) {
        int tree = (int)syscall(CALL_OPEN_TREE_ATTR, folder, name, flags, &change, sizeof change);
        if (tree >= 0)
            return tree;
        takes_two_calls = true; /* the older ones then give the cause, if there is another */
    }
    AUTO_FD tree = (int)syscall(SYS_open_tree, folder, name, flags);
    return mount_restrict(tree, attributes, AT_RECURSIVE) ? fd_take(&tree) : -1;
}

int mount_clone(int source, unsigned attributes)
{
    return mount_clone_at(source, "", attributes);
}

int mount_new(const char *type, const char *const *options, unsigned attributes)
{
    AUTO_FD context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
    for (; context >= 0 && options[0]; options += 2)
        if (syscall(SYS_fsconfig, context, options[1] ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
                    options[0], options[1], 0) < 0)
            return -1;
    if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attributes | MOUNT_ATTR_NOSUID);
}
