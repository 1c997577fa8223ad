#include "broker/terminals.h"

#include <linux/major.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/fd.h"
#include "base/path.h"

#define CONTROLLING makedev(TTYAUX_MAJOR, 0)
#define MULTIPLEXER makedev(TTYAUX_MAJOR, 2)

/* O_PATH, which keeps no terminal open. Once its master is closed such a file has no name and opens
 * nothing, whoever gets its number next. */
static int own[256];
static size_t count;
static bool has_made_any;

/* The descriptor that stands for the terminal of that number, or -1. */
static int find(dev_t device)
{
    struct stat info;
    for (size_t i = 0; i < count; i++)
        if (fstat(own[i], &info) == 0 && info.st_nlink && info.st_rdev == device)
            return own[i];
    return -1;
}

static bool keep(const char *path)
{
    size_t slot = 0;
    for (struct stat info; slot < count && fstat(own[slot], &info) == 0 && info.st_nlink;)
        slot++;
    int fd = slot < COUNT(own) ? open(path, O_PATH | O_CLOEXEC) : (errno = ENOSPC, -1);
    if (fd < 0)
        return false;
    if (slot < count)
        close(own[slot]);
    own[slot] = fd;
    count += slot == count;
    return true;
}

static bool is_terminal(const struct stat *info)
{
    return S_ISCHR(info->st_mode) && major(info->st_rdev) == UNIX98_PTY_SLAVE_MAJOR;
}

static bool is_device(const Found *found, dev_t device)
{
    return S_ISCHR(found->info.st_mode) && found->info.st_rdev == device;
}

void terminals_begin(void)
{
    struct stat info;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &info) == 0 && is_terminal(&info))
            keep(text_format("/proc/self/fd/%d", fd));
}

bool terminals_may_be_named(const char *path)
{
    return text_starts(path, "/dev/pt") ||
           (has_made_any && (text_starts(path, "/dev/") || text_starts(path, "/proc/")));
}

bool terminals_include(const Found *found)
{
    return is_device(found, MULTIPLEXER) ||
           (is_terminal(&found->info) && find(found->info.st_rdev) >= 0);
}

const char *terminals_link(const Call *call, const Found *found, bool is_granted)
{
    bool is_controlling = is_device(found, CONTROLLING) && getsid(call->thread) != getsid(0);
    if (!is_controlling && (is_granted || !is_terminal(&found->info)))
        return found_link(found);
    int fd = find(is_controlling ? call_stat_field(call, STAT_TERMINAL) : found->info.st_rdev);
    errno = is_controlling ? ENXIO : EACCES;
    return fd < 0 ? NULL : found_link(&(Found){fd});
}

static const char *peer_of(pid_t holder, int master)
{
    long index = proc_number(holder, text_format("fdinfo/%d", master), "tty-index", 10);
    return index < 0 ? (errno = ENOTTY, NULL) : text_format("/dev/pts/%ld", index);
}

bool terminals_note(const Found *found, int fd)
{
    if (!is_device(found, MULTIPLEXER))
        return true;
    const char *peer = peer_of(getpid(), fd);
    has_made_any = true;
    return peer && keep(peer);
}

const char *terminals_peer(const Call *call)
{
    return peer_of(call->thread, (int)call->arguments[0]);
}
