#include "broker/lookup.h"

#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "base/fd.h"
#include "broker/held.h"
#include "broker/private.h"

enum { MOST_LINKS = 40, PROC_ROOT_INODE = 1 };

void found_close(Found *found)
{
    fd_close(&found->file);
    fd_close(&found->folder);
}

static const char *read_link(int folder, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(folder, name, target, sizeof target);
    if (length == sizeof target)
        return errno = ENAMETOOLONG, NULL;
    return length < 0 ? NULL : text_copy(target, (size_t)length);
}

const char *found_link(const Found *found)
{
    return text_format("/proc/self/fd/%d", found->file);
}

/* Held open, since looking it up costs more than the rest of a call. */
static int own_descriptors(void)
{
    static int folder = -1;
    return folder >= 0 ? folder : (folder = open("/proc/self/fd", O_PATH | O_CLOEXEC));
}

static const char *real_path(int fd)
{
    return read_link(own_descriptors(), text_format("%d", fd));
}

int found_open(const Found *found, int flags, mode_t mode)
{
    return openat(own_descriptors(), text_format("%d", found->file), flags, mode);
}

const char *found_spelling(const Found *found)
{
    const char *folder = real_path(found->folder);
    return folder ? path_join(folder, found->name) : NULL;
}

/* /proc always answers. A share such as 9p may not, for a link. */
static bool is_in_proc(const Found *found)
{
    struct statfs system;
    return found->file >= 0 && major(found->info.st_dev) == 0 &&
           fstatfs(found->file, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* The kernel would let the broker into its own part of /proc, which another mount could hide under
 * any name. */
static bool name_found(Found *found, const char *known)
{
    found->path = known ? known : found->file < 0 ? found_spelling(found) : real_path(found->file);
    if (found->path && found->file < 0)
        found->path = path_normalise(found->path);
    if (found->path && is_in_proc(found) &&
        (!path_within(found->path, "/proc") ||
         path_within(found->path, text_format("/proc/%d", getpid()))))
        return errno = EACCES, false;
    return found->path;
}

/* Takes over `fd`. */
static bool arrive(Found *found, int fd)
{
    fd_close(&found->file);
    found->file = fd;
    found->info = (struct stat){0};
    return fd >= 0 && fstat(fd, &found->info) == 0;
}

static bool arrive_at_root(Found *found)
{
    return arrive(found, open("/", O_PATH | O_CLOEXEC));
}

/* Moves on from the link that has been found. Returns the text to look up in its place, or NULL. */
static const char *follow(const Call *call, Found *found, const char *name)
{
    struct stat folder;
    if (!name_found(found, NULL) || (errno = held_refusal(OP_READ, found->path, false)) ||
        fstat(found->folder, &folder) < 0)
        return NULL;
    bool is_proc = is_in_proc(found);
    if (is_proc && folder.st_ino != PROC_ROOT_INODE) /* it leads to a file, and not to a name */
        return arrive(found, openat(found->folder, name, O_PATH | O_CLOEXEC)) ? "" : NULL;
    const char *target = is_proc && text_equal(name, "self") ? text_format("%d", call_process(call))
                         : is_proc && text_equal(name, "thread-self")
                             ? text_format("%d/task/%d", call_process(call), call->thread)
                             : read_link(found->file, "");
    return target &&
                   (*target == '/' ? arrive_at_root(found) : arrive(found, fd_take(&found->folder)))
               ? target
               : NULL;
}

/* A name at a time, from `found->file`. */
static bool walk(const Call *call, const char *rest, Ending ending, Found *found)
{
    for (int links = 0;;) {
        int other = private_switch(&found->info, rest);
        if (other >= 0 && !arrive(found, fcntl(other, F_DUPFD_CLOEXEC, 0)))
            return false;
        found->is_moved |= other >= 0;
        rest += strspn(rest, "/");
        if (!*rest && other < 0)
            return true;
        const char *name = *rest ? text_copy(rest, strcspn(rest, "/")) : ".";
        rest += strcspn(rest, "/");
        bool is_last = !rest[strspn(rest, "/")];
        found->name = *rest ? text_format("%s/", name) : name;
        fd_close(&found->folder);
        found->folder = fd_take(&found->file);
        if (!arrive(found, openat(found->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC)))
            return is_last && errno == ENOENT;
        if (!S_ISLNK(found->info.st_mode) ||
            (is_last && (ending == END_ENTRY || (ending == END_UNFOLLOWED && !*rest))))
            continue;
        const char *target =
            ++links > MOST_LINKS ? (errno = ELOOP, NULL) : follow(call, found, name);
        if (!target)
            return false;
        rest = text_format("%s%s", target, rest);
    }
}

/* With no link on the way, the kernel finds for the broker what it would for the caller. */
static int open_at_once(int start, const char *path, Ending ending)
{
    struct open_how how = {O_PATH | O_CLOEXEC | (ending == END_FOLLOWED ? 0 : O_NOFOLLOW), 0,
                           RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, start, path, &how, sizeof how);
}

bool lookup_meets_link(const Call *call, int start, const char *path, Ending ending)
{
    if (ending != END_FOLLOWED && !strchr(path, '/'))
        return false;
    AUTO_FD from = *path == '/' ? -1 : call_open_descriptor(call, start);
    AUTO_FD file = open_at_once(from, path, ending);
    return file < 0 && errno == ELOOP;
}

/* Of a path with no link on the way. Near what is held back the kernel is asked all the same, since
 * a file system may know a name by other spellings. */
static bool is_own_name(const char *path)
{
    return *path == '/' && !strstr(path, "//") && !strstr(path, "/.") && !text_ends(path, "/") &&
           held_is_far_from(path);
}

static bool find(const Call *call, int start, const char *path, Ending ending, bool may_be_missing,
                 Found *found)
{
    AUTO_FD from = *path == '/' ? -1 : call_open_descriptor(call, start);
    if (*path != '/' && from < 0)
        return false;
    bool must_walk = ending == END_ENTRY || !*path || private_may_be_entered(path);
    int file = must_walk ? (errno = ELOOP, -1) : open_at_once(from, path, ending);
    if (file >= 0)
        return arrive(found, file) &&
               name_found(found, is_own_name(path) ? text_copy(path, strlen(path)) : NULL);
    if (errno == ENOENT && !may_be_missing)
        return false;
    if (!(from < 0 ? arrive_at_root(found) : arrive(found, fd_take(&from))) ||
        (*path && !walk(call, path, ending, found)))
        return false;
    if (found->file < 0 && !may_be_missing)
        return errno = ENOENT, false;
    if (found->file >= 0 && ending != END_ENTRY && found->name && text_ends(found->name, "/") &&
        !S_ISDIR(found->info.st_mode))
        return errno = ENOTDIR, false;
    return name_found(found, NULL);
}

bool lookup_as_caller(const Call *call, int start, const char *path, Ending ending, Found *found)
{
    return find(call, start, path, ending, true, found);
}

bool lookup_existing(const Call *call, int start, const char *path, Ending ending, Found *found)
{
    return find(call, start, path, ending, false, found);
}
