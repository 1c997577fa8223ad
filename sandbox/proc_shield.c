#include "sandbox/proc_shield.h"

#include <ctype.h>
#include <dirent.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "sandbox/mount_calls.h"

/* Only the kernel names things here, so a name is as good as a descriptor. */
static bool shield_entry(const char *name, Strings *to_mask)
{
    struct stat info;
    if (lstat(name, &info) < 0)
        return false;
    if (info.st_mode & S_IROTH)
        return syscall(SYS_mount, name, name, NULL, MS_BIND, NULL) == 0;
    PUSH(*to_mask, text_copy(name, strlen(name)));
    return true;
}

static bool shield_entries(Strings *to_mask)
{
    DIR *folder = opendir(".");
    if (!folder)
        return false;
    for (const struct dirent *entry; errno = 0, (entry = readdir(folder));)
        if (*entry->d_name != '.' && !isdigit((unsigned char)*entry->d_name) &&
            entry->d_type != DT_LNK && !shield_entry(entry->d_name, to_mask))
            break;
    int cause = errno;
    closedir(folder);
    errno = cause;
    return cause == 0;
}

/* A bind takes the flags of its source, so the whole is read-only while they are made. */
bool proc_shield(int proc, Strings *to_mask)
{
    struct mount_attr writable = {.attr_clr = MOUNT_ATTR_RDONLY};
    return mount_restrict(proc, MOUNT_ATTR_RDONLY, 0) && fchdir(proc) == 0 &&
           shield_entries(to_mask) &&
           syscall(SYS_mount_setattr, proc, "", AT_EMPTY_PATH, &writable, sizeof writable) == 0;
}
