#include "base/contents.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sendfile.h>

#include "base/fd.h"
#include "base/interrupt.h"

enum { CHUNK_SIZE = 64 << 10, COPY_SIZE = 8 << 20 };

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
        interrupt_poll();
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

static bool copy_range(int from, int to, off_t start, off_t end)
{
    ssize_t copied = lseek(to, start, SEEK_SET) < 0 ? -1 : 1;
    while (copied > 0 && start < end) {
        interrupt_poll();
        copied = sendfile(to, from, &start, (size_t)MIN(end - start, COPY_SIZE));
    }
    return copied >= 0; /* 0 if it shrank meanwhile */
}

bool contents_copy(int from, int to)
{
    struct stat info;
    off_t start, end = 0;
    while ((start = lseek(from, end, SEEK_DATA)) >= 0)
        if ((end = lseek(from, start, SEEK_HOLE)) < 0 || !copy_range(from, to, start, end))
            return false;
    return errno == ENXIO && fstat(from, &info) == 0 && ftruncate(to, info.st_size) == 0 &&
           futimens(to, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, info.st_mtim}) == 0;
}
