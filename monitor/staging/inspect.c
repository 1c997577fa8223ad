#include "monitor/staging/inspect.h"

#include <signal.h>
#include <string.h>

#include "base/fd.h"
#include "base/replace.h"

enum { LARGEST_DIGESTED = 16 << 20 };

/* A new access time would be one more write to the disk for each file. */
static int open_quietly(int folder, const char *name)
{
    int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int fd = openat(folder, name, flags | O_NOATIME);
    return fd < 0 && errno == EPERM ? openat(folder, name, flags) : fd;
}

/* Against accident only: whoever could aim for a collision can write the file anyway. */
static uint64_t digest_of(int fd, int64_t size)
{
    static uint64_t words[8192 + 1];
    uint64_t digest = 0;
    if (size <= 0 || size > LARGEST_DIGESTED)
        return NO_DIGEST;
    for (off_t at = 0; at < size;) {
        ssize_t length = pread(fd, words, sizeof words - sizeof *words, at);
        if (length <= 0)
            return NO_DIGEST;
        memset((char *)words + length, 0, sizeof *words);
        for (size_t i = 0; i * sizeof *words < (size_t)length; i++) {
            digest = (digest ^ words[i]) * 0x9e3779b97f4a7c15;
            digest ^= digest >> 32;
        }
        at += length;
    }
    return digest << 2 | 2;
}

/* A writer is announced by a signal; this one is ignored. */
static bool set_lease(int fd)
{
    return fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0;
}

/* A writer that has gone has left its mark, so writers are looked for first. A lease that is given
 * rules them out without opening the file again. */
bool inspect_file(int folder, const char *name, int64_t size, Inspection *found)
{
    AUTO_FD fd = open_quietly(folder, name);
    bool is_idle = fd >= 0 && set_lease(fd) && fcntl(fd, F_SETLEASE, F_UNLCK) == 0;
    found->has_writer = !is_idle && file_has_writer(folder, name);
    found->digest = fd < 0 ? NO_DIGEST : digest_of(fd, size);
    return stamp_at(folder, name, &found->stamp);
}

int lease_take(int folder, const char *name)
{
    AUTO_FD fd = open_quietly(folder, name);
    return fd >= 0 && set_lease(fd) ? fd_take(&fd) : -1;
}

bool lease_is_broken(int lease)
{
    return lease >= 0 && fcntl(lease, F_GETLEASE) == F_UNLCK;
}
