#include "sandbox/descriptors.h"

#include <limits.h>

#include "base/fd.h"
#include "sandbox/mount_calls.h"

Descriptors descriptors_inherited(const Confinement *state)
{
    Descriptors all = {0};
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        PUSH(all, fd);
    EACH (fd, state->spec->kept)
        PUSH(all, *fd);
    return all;
}

static bool reopen_read_only(int fd, const struct stat *held)
{
    struct stat found;
    char path[PATH_MAX] = "";
    AUTO_FD named = readlink(text_format("/proc/self/fd/%d", fd), path, sizeof path - 1) < 0
                        ? -1
                        : open_without_links(AT_FDCWD, path, O_PATH, 0);
    AUTO_FD mount = mount_clone(named, MOUNT_ATTR_RDONLY);
    AUTO_FD copy =
        mount < 0 ? -1 : open(text_format("/proc/self/fd/%d", mount), O_RDONLY | O_CLOEXEC);
    return copy >= 0 && fstat(copy, &found) == 0 && found.st_ino == held->st_ino &&
           lseek(copy, lseek(fd, 0, SEEK_CUR), SEEK_SET) >= 0 && dup2(copy, fd) == fd;
}

bool descriptors_keep_read_only(Confinement *state)
{
    Descriptors all = state->spec->has_file_rules ? (Descriptors){0} : descriptors_inherited(state);
    EACH (fd, all) {
        struct stat info;
        if (fstat(*fd, &info) < 0)
            return fail_errno("descriptor %d", *fd);
        bool is_at_risk = S_ISREG(info.st_mode) && info.st_nlink > 0 &&
                          (fcntl(*fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
        if (is_at_risk && !reopen_read_only(*fd, &info))
            return fail(
                "the file on descriptor %d could be written through it; pass it through a pipe",
                *fd);
    }
    return true;
}

bool descriptors_close_others(Confinement *state)
{
    Descriptors kept = descriptors_inherited(state);
    PUSH(kept, state->channel);
    if (state->to_broker >= 0)
        PUSH(kept, state->to_broker);

    return fd_close_others(kept.at, kept.count) || fail_errno("close_range");
}
