#include "policy/paths/stall.h"

#include <linux/openat2.h>
#include <mntent.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "base/warning.h"
#include "policy/paths/resolve.h"

/* Mounts tend to stall together, so the later ones get less time. */
enum { FIRST_PATIENCE_MS = 500, LATER_PATIENCE_MS = 100 };

/* A mount that something other than this kernel serves. These outlast the arena. */
typedef struct ServedMount {
    struct ServedMount *next;
    enum { UNTRIED, ANSWERS, STALLED } state;
    char path[];
} ServedMount;

static bool is_served(const char *type)
{
    static const char *const prefixes[] = {"fuse", "nfs",    "cifs",   "smb",    "9p",
                                           "ceph", "afs",    "autofs", "lustre", "virtiofs",
                                           "gpfs", "beegfs", "vboxsf", "coda",   "drvfs"};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (text_starts(type, prefixes[i]))
            return true;
    return false;
}

static ServedMount *served_mounts(void)
{
    static ServedMount *first;
    static bool is_read;
    FILE *table = is_read ? NULL : setmntent("/proc/self/mounts", "re");
    is_read = true;
    for (const struct mntent *entry; table && (entry = getmntent(table));) {
        if (!is_served(entry->mnt_type))
            continue;
        size_t size = strlen(entry->mnt_dir) + 1;
        ServedMount *mount = must_have(calloc(1, sizeof *mount + size));
        memcpy(mount->path, entry->mnt_dir, size);
        mount->next = first;
        first = mount;
    }
    if (table)
        endmntent(table);
    return first;
}

/* A child asks, because not even SIGKILL ends every such wait. It keeps no descriptor but the one
 * whose closing is the answer. statfs is never answered from a cache. */
static bool answers_in_time(const char *path)
{
    static int patience_ms = FIRST_PATIENCE_MS;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return true;
    pid_t child = fork();
    if (child == 0) {
        fd_close_others(&ends[1], 1);
        for (int fd = 0; fd <= STDERR_FILENO; fd++)
            close(fd);
        _exit(statfs(path, &(struct statfs){0}) < 0);
    }
    close(ends[1]);
    AUTO_FD answer = ends[0];
    if (child < 0)
        return true;
    bool has_answered = TEMP_FAILURE_RETRY(poll(&(struct pollfd){answer, POLLIN}, 1, patience_ms));
    if (!has_answered) {
        kill(child, SIGKILL);
        patience_ms = LATER_PATIENCE_MS;
    }
    if (has_answered || poll(&(struct pollfd){answer, POLLIN}, 1, LATER_PATIENCE_MS) > 0)
        waitpid(child, NULL, 0);
    return has_answered;
}

bool path_is_stalled_mount(const char *real)
{
    for (ServedMount *mount = served_mounts(); mount; mount = mount->next) {
        if (!text_equal(real, mount->path))
            continue;
        if (mount->state == UNTRIED)
            mount->state = answers_in_time(real) ? ANSWERS : STALLED;
        return mount->state == STALLED;
    }
    return false;
}

/* Sees each step of a lookup before it is taken, and ends the lookup at a stalled mount. */
static const char *step_with_care(const void *has_stalled, const char *path)
{
    if (!path_is_stalled_mount(path))
        return path;
    **(bool *const *)has_stalled = true;
    return "";
}

static int open_on_same_mount(int folder, const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC, .resolve = RESOLVE_NO_XDEV};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

bool path_answers(const char *absolute)
{
    AUTO_FD near = open_on_same_mount(AT_FDCWD, absolute, O_PATH);
    if (near >= 0 || errno == ENOENT || !served_mounts())
        return true;
    bool has_stalled = false, *verdict = &has_stalled;
    resolve_in((const void *)&verdict, step_with_care, absolute);
    return !has_stalled;
}

const char *search_path_answering(const char *search_path)
{
    static char *asked, *answer;
    if (asked && text_equal(asked, search_path))
        return answer;
    Strings folders = text_split(search_path, ":"), kept = {0};
    EACH (folder, folders) {
        if (**folder != '/' || path_answers(*folder))
            PUSH(kept, *folder);
        else
            warning("%s is left out of PATH, because its mount does not answer", *folder);
    }
    free(asked);
    free(answer);
    asked = must_have(strdup(search_path));
    answer = must_have(strdup(kept.count == folders.count ? search_path : text_join(kept, ":")));
    return answer;
}

int open_if_answering(int folder, const char *name, const char *path, int flags)
{
    int fd = open_on_same_mount(folder, name, flags | O_NOFOLLOW);
    if (fd >= 0)
        return fd;
    if (errno != ENOENT && path_is_stalled_mount(path)) {
        errno = ETIMEDOUT;
        return -1;
    }
    return openat(folder, name, flags | O_NOFOLLOW | O_CLOEXEC);
}
