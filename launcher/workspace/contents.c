#include "launcher/workspace/contents.h"

#include <limits.h>
#include <string.h>
#include <sys/sendfile.h>

#include "base/fd.h"

enum { CHUNK_SIZE = 64 << 10 };

int contents_open(int folder, const char *path, mode_t type)
{
    return open_without_links(folder, path,
                              S_ISREG(type) ? O_RDONLY | O_NONBLOCK : O_PATH | O_NOFOLLOW, 0);
}

bool contents_read(int fd, mode_t type, size_t limit, Buffer *out)
{
    char target[PATH_MAX];
    if (S_ISREG(type))
        return read_up_to(fd, limit, out);
    ssize_t length = S_ISLNK(type) ? readlinkat(fd, "", target, sizeof target) : 0;
    buffer_add(out, target, length > 0 ? (size_t)length : 0);
    return length >= 0;
}

bool contents_equal(int a, int b, mode_t type)
{
    for (;;) {
        AUTO_BUFFER left = {0};
        AUTO_BUFFER right = {0};
        if (!contents_read(a, type, CHUNK_SIZE, &left) ||
            !contents_read(b, type, CHUNK_SIZE, &right) || left.length != right.length ||
            memcmp(left.data, right.data, left.length) != 0)
            return false;
        if (left.length < CHUNK_SIZE)
            return true;
    }
}

bool contents_copy(int from, int to)
{
    struct stat info;
    ssize_t copied;
    while ((copied = sendfile(to, from, NULL, 1 << 30)) > 0)
        continue;
    return copied == 0 && fstat(from, &info) == 0 &&
           futimens(to, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, info.st_mtim}) == 0;
}
