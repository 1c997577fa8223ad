#include "sandbox/overlay.h"

#include "base/contents.h"
#include "base/fd.h"
#include "sandbox/mount_calls.h"

/* An overlay takes only folders, so a single file is staged as a copy. */
static int stage_file(const MountStep *step, int folder, mode_t mode)
{
    AUTO_FD original = contents_open(AT_FDCWD, step->source, mode);
    AUTO_FD copy = openat(folder, "upper", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (original < 0 || copy < 0 || !contents_copy(original, copy) ||
        fchmod(copy, mode & ACCESSPERMS) < 0)
        return -1;
    return mount_clone(copy, step->attributes);
}

/* Naming the layers by descriptor spares their paths both escaping and a second lookup. */
static const char *by_descriptor(int fd, const char *below)
{
    return text_format("/proc/self/fd/%d%s", fd, below);
}

int overlay_make(const MountStep *step, int folder)
{
    AUTO_FD lower = open_without_links(AT_FDCWD, step->source, O_PATH, 0);
    struct stat info;
    if (folder < 0 || lower < 0 || fstat(lower, &info) < 0)
        return -1;
    if (!S_ISDIR(info.st_mode))
        return stage_file(step, folder, info.st_mode);
    if (mkdirat(folder, "upper", 0700) < 0 || mkdirat(folder, "work", 0700) < 0 ||
        fchmodat(folder, "upper", info.st_mode & ALLPERMS, 0) < 0)
        return -1;
    /* Without "volatile", unmounting would flush the store's whole file system. */
    const char *options[] = {"lowerdir",  by_descriptor(lower, ""),
                             "upperdir",  by_descriptor(folder, "/upper"),
                             "workdir",   by_descriptor(folder, "/work"),
                             "userxattr", NULL,
                             "volatile",  NULL,
                             NULL};
    return mount_new("overlay", options, step->attributes);
}
