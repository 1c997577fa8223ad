#include "monitor/trace/absent.h"

#include <linux/openat2.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "base/listener.h"
#include "base/warning.h"
#include "monitor/writes/held_file.h"
#include "monitor/writes/placeholder.h"

enum { MOST_HIDDEN = 32 };           /* each takes a descriptor */
enum { GOES_ON = -1, IS_SENT = -2 }; /* beside 0 and the errnos */

static bool hide(Absent *absent, const char *path)
{
    const Sandbox *sandbox = absent->sandbox;
    Stamp host, inside;
    if (absent->paths.count == MOST_HIDDEN || rules_ops_at(sandbox->needs.masks.rules, path) ||
        (OP_READ | OP_EDIT) & ~rules_ops_at(sandbox->grant->view, path))
        return false;
    AUTO_FD fd = held_file_find(sandbox, absent->root, path);
    if (fd < 0 || !stamp_at(fd, "", &inside) || !stamp_path(path, &host))
        return false;
    if (is_marked_placeholder(&host))
        PUSH(absent->paths, (AbsentPath){path, fd_take(&fd), inside});
    return true;
}

void absent_begin(Absent *absent, const Sandbox *sandbox, int root)
{
    *absent = (Absent){sandbox, root};
    EACH (path, sandbox->needs.missing_arguments)
        absent->is_incomplete |= !hide(absent, *path);
}

static bool leads_to(const Absent *absent, const char *spelled, const AbsentPath *hidden)
{
    if (!strstr(spelled, path_name(hidden->path)))
        return false;
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    struct stat found, held;
    int fd = -1;
    /* A rename anywhere on the host can spoil the lookup of a "..". */
    for (int tries = 0; tries < 8; tries++)
        if ((fd = (int)syscall(SYS_openat2, absent->root, spelled, &how, sizeof how)) >= 0 ||
            errno != EAGAIN)
            break;
    bool is_same = fd >= 0 && fstat(fd, &found) == 0 && fstat(hidden->fd, &held) == 0 &&
                   found.st_dev == held.st_dev && found.st_ino == held.st_ino;
    fd_close(&fd);
    return is_same;
}

/* Another program may write it too, and the command may make something inside a folder. */
static bool is_untouched(const AbsentPath *hidden)
{
    Stamp now;
    return stamp_at(hidden->fd, "", &now) && now.mtime_ns == hidden->before.mtime_ns &&
           now.size == hidden->before.size;
}

/* Its own mode shows the umask. A new time keeps it from being removed as unused. */
static void reveal(AbsentPath *hidden, mode_t asked)
{
    const char *path = text_format("/proc/self/fd/%d", hidden->fd);
    mode_t now = hidden->before.mode;
    mode_t allowed = S_ISDIR(now) ? now & 0777 : (now & 0666) | (now & 0444) >> 2;
    chmod(path, (asked & allowed) | (S_ISDIR(now) ? now & S_ISGID : 0)); /* if it can have one */
    utimensat(AT_FDCWD, path, NULL, 0);
    fd_close(&hidden->fd);
}

/* The kernel would refuse O_EXCL, and ignore the mode. */
static int create_file(AbsentPath *hidden, const Access *access, int listener, uint64_t id)
{
    AUTO_FD fd = held_file_reopen(hidden->fd, access->open_flags & (O_ACCMODE | O_SYNC));
    if (fd < 0 || fcntl(fd, F_SETFL, access->open_flags & (O_APPEND | O_NONBLOCK)) < 0)
        return errno;
    reveal(hidden, access->mode);
    return listener_give(listener, id, fd, access->open_flags & O_CLOEXEC) ? IS_SENT : errno;
}

static int refuse_other_type(const Absent *absent, const AbsentPath *hidden)
{
    bool is_folder = S_ISDIR(hidden->before.mode);
    warning("%s did not exist, so cordon made it a %s, but the command wants a %s; create it "
            "first%s",
            places_shorten(&absent->sandbox->grant->places, hidden->path),
            is_folder ? "folder" : "file", is_folder ? "file" : "folder",
            is_folder ? ", or give it an extension" : ", or end it with /");
    return is_folder ? EISDIR : ENOTDIR;
}

static int result_of(const Absent *absent, AbsentPath *hidden, const Access *access, int listener,
                     uint64_t id)
{
    bool makes_folder = access->intent == INTENT_CREATE_FOLDER;
    if (!makes_folder && !(access->open_flags & O_CREAT && access->intent != INTENT_LOOK))
        return access->intent == INTENT_CREATE || access->intent == INTENT_REPLACE ? GOES_ON
                                                                                   : ENOENT;
    if (makes_folder != S_ISDIR(hidden->before.mode))
        return refuse_other_type(absent, hidden);
    if (!makes_folder)
        return create_file(hidden, access, listener, id);
    reveal(hidden, access->mode);
    return 0;
}

bool absent_answer(Absent *absent, int listener, const struct seccomp_notif *notice,
                   const Call *call)
{
    const Access *access = call->accesses;
    const void *mark = arena_mark();
    int result = GOES_ON;
    EACH (hidden, absent->paths) {
        if (hidden->fd < 0 || !access->intent || !leads_to(absent, access->path, hidden))
            continue;
        if (is_untouched(hidden))
            result = result_of(absent, hidden, access, listener, notice->id);
        break;
    }
    arena_release(mark);
    if (result >= 0)
        listener_answer(listener, notice->id, -result);
    return result != GOES_ON;
}

void absent_end(Absent *absent)
{
    EACH (hidden, absent->paths)
        fd_close(&hidden->fd);
}
