#include "broker/inherited.h"

#include "base/fd.h"

typedef struct {
    struct stat info;
    unsigned ops;
} Inherited;

static VEC(Inherited) files;

static void note(int fd)
{
    int flags = fcntl(fd, F_GETFL), access = flags & O_ACCMODE;
    Inherited file = {.ops = (access != O_WRONLY ? OP_READ : 0U) |
                             (access != O_RDONLY ? OP_EDIT : 0U)};
    if (flags >= 0 && !(flags & O_PATH) && fstat(fd, &file.info) == 0)
        PUSH(files, file);
}

void inherited_note(const SandboxSpec *spec)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        note(fd);
    EACH (fd, spec->kept)
        note(*fd);
}

bool inherited_allows(const struct stat *file, unsigned ops)
{
    EACH (known, files)
        if (known->info.st_ino == file->st_ino && known->info.st_dev == file->st_dev)
            ops &= ~known->ops;
    return !ops;
}
