#include "broker/call.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/fd.h"
#include "base/text.h"

enum {
    SMALLEST_PAGE = 4096,
    USUAL_PATH = 256,
    ERESTARTSYS = 512, /* the kernel's own: it restarts the call, or makes it EINTR */
};

bool call_is_waiting(const Call *call)
{
    return listener_is_waiting(call->listener, call->id);
}

static bool copy(typeof(process_vm_readv) *move, const Call *call, uint64_t address,
                 struct iovec ours)
{
    struct iovec theirs = {(void *)address, ours.iov_len}; // NOLINT(performance-no-int-to-ptr)
    ssize_t moved = move(call->thread, &ours, 1, &theirs, 1, 0);
    if (moved >= 0)
        errno = EFAULT;
    return moved == (ssize_t)ours.iov_len;
}

bool call_read(const Call *call, uint64_t address, void *bytes, size_t length)
{
    return copy(process_vm_readv, call, address, (struct iovec){bytes, length}) &&
           call_is_waiting(call);
}

bool call_write(const Call *call, uint64_t address, const void *bytes, size_t length)
{
    return call_is_waiting(call) &&
           copy(process_vm_writev, call, address, (struct iovec){(void *)bytes, length});
}

/* A little at first, and never past a page, since the next may not be mapped. */
bool call_peek_text(const Call *call, uint64_t address, char *text, size_t room)
{
    for (size_t at = 0, part; at < room; at += part) {
        part = MIN(at ? room - at : MIN(room, USUAL_PATH),
                   SMALLEST_PAGE - (address + at) % SMALLEST_PAGE);
        if (!copy(process_vm_readv, call, address + at, (struct iovec){text + at, part}))
            return false;
        if (memchr(text + at, '\0', part))
            return true;
    }
    return errno = ENAMETOOLONG, false;
}

bool call_read_text(const Call *call, uint64_t address, char *text, size_t room)
{
    return call_peek_text(call, address, text, room) && call_is_waiting(call);
}

int call_open_descriptor(const Call *call, int fd)
{
    char path[64];
    snprintf(path, sizeof path, fd == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d", call->thread,
             fd);
    AUTO_FD opened = open(path, O_PATH | O_CLOEXEC);
    if (opened < 0 && errno == ENOENT)
        errno = EBADF;
    return opened >= 0 && call_is_waiting(call) ? fd_take(&opened) : -1;
}

ino_t call_socket(const Call *call)
{
    struct stat info;
    AUTO_FD fd = call_open_descriptor(call, (int)call->arguments[0]);
    return fd >= 0 && fstat(fd, &info) == 0 && S_ISSOCK(info.st_mode) ? info.st_ino : 0;
}

long proc_number(pid_t thread, const char *file, const char *field, int base)
{
    const void *mark = arena_mark();
    const char *text = read_small_file(AT_FDCWD, text_format("/proc/%d/%s", thread, file));
    const char *line = text ? strstr(text, text_format("\n%s:", field)) : NULL;
    long number = line ? (long)strtoul(strchr(line, ':') + 1, NULL, base) : -1;
    arena_release(mark);
    return number;
}

/* The second is a name, which may hold anything. */
uint64_t call_stat_field(const Call *call, size_t field)
{
    const void *mark = arena_mark();
    const char *text = read_small_file(AT_FDCWD, text_format("/proc/%d/stat", call->thread));
    Strings rest = text_split(text && strchr(text, ')') ? strrchr(text, ')') + 1 : "", " ");
    uint64_t value = field - 3 < rest.count ? strtoull(rest.at[field - 3], NULL, 10) : 0;
    arena_release(mark);
    return value;
}

pid_t call_process(const Call *call)
{
    return (pid_t)proc_number(call->thread, "status", "Tgid", 10);
}

bool call_adopt_umask(const Call *call)
{
    long mask = proc_number(call->thread, "status", "Umask", 8);
    return mask >= 0 ? (umask((mode_t)mask), true) : (errno = EIO, false);
}

/* One for the whole process goes to its first thread, unless that blocks it. */
int call_interruption(const Call *call)
{
    long own = proc_number(call->thread, "status", "SigPnd", 16);
    long shared = proc_number(call->thread, "status", "ShdPnd", 16);
    if (own == -1 || shared == -1)
        return -EINTR;
    long open = own | shared ? ~proc_number(call->thread, "status", "SigBlk", 16) : 0;
    if (!((own | shared) & open))
        return CALL_IS_TAKEN;
    return own & open || call_process(call) == call->thread ? -ERESTARTSYS : -EINTR;
}

void call_answer(const Call *call, int result)
{
    if (result != CALL_IS_TAKEN)
        listener_answer(call->listener, call->id, result);
}

int call_answer_with_descriptor(const Call *call, int fd, bool closes_on_exec)
{
    return listener_give(call->listener, call->id, fd, closes_on_exec) ? CALL_IS_TAKEN : -errno;
}
