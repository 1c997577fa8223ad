#include "monitor/writes/placeholder.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/replace.h"
#include "base/warning.h"
#include "monitor/writes/claims.h"

enum { MARK_NS = 271828100 };

bool is_marked_placeholder(const Stamp *stamp)
{
    return stamp->mtime_ns == 1000000000 + MARK_NS &&
           (S_ISDIR(stamp->mode) || (S_ISREG(stamp->mode) && stamp->size == 0));
}

static void mark(int folder, const char *name)
{
    utimensat(folder, name, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {1, MARK_NS}},
              AT_SYMLINK_NOFOLLOW);
}

bool is_live_placeholder(const char *path, const Stamp *stamp)
{
    AUTO_FD folder = is_marked_placeholder(stamp) ? claims_open(path_parent(path)) : -1;
    return folder >= 0 && name_is_claimed(folder, path_name(path), CLAIM_PLACEHOLDER);
}

bool is_no_placeholder(const char *path)
{
    const char *name = path_name(path);
    AUTO_FD folder = claims_open(path_parent(path));
    Stamp now;
    /* The kernel walks all of a folder's locks for each new one, so a missing name gets none. */
    if (folder < 0 || !stamp_at(folder, name, &now) || !now.mode)
        return false;
    folder_take_turn(folder); /* until it is closed */
    return stamp_at(folder, name, &now) && now.mode && !is_marked_placeholder(&now) &&
           !name_is_claimed(folder, name, CLAIM_PLACEHOLDER);
}

static bool make(int folder, const char *name, mode_t type, Stamp *made)
{
    Stamp around;
    if (!stamp_at(folder, "", &around))
        return false;
    if ((S_ISDIR(type) ? mkdirat(folder, name, 0777) : mknodat(folder, name, S_IFREG | 0666, 0)) <
        0)
        return errno == EEXIST;
    mark(folder, name);
    if (is_marked_placeholder(&around))
        mark(folder, ".");
    if (stamp_at(folder, name, made))
        return true;
    int cause = errno;
    unlinkat(folder, name, S_ISDIR(type) ? AT_REMOVEDIR : 0);
    return errno = cause, false;
}

/* A command can forge the mark, and must not get a file removed that way. */
static bool make_or_adopt(int folder, const char *name, mode_t type, Stamp *as_made)
{
    Stamp found;
    if (!stamp_at(folder, name, &found) || (!found.mode && !make(folder, name, type, as_made)))
        return false;
    if (found.mode && name_is_claimed(folder, name, CLAIM_PLACEHOLDER))
        as_made->mode = found.mode;
    name_claim(folder, name, as_made->mode ? CLAIM_PLACEHOLDER : CLAIM_USING);
    return true;
}

bool placeholder_claim(int folder, Placeholder *target, mode_t type)
{
    folder_take_turn(folder);
    bool is_there = make_or_adopt(folder, path_name(target->path), type, &target->as_made);
    folder_end_turn(folder);
    return is_there;
}

/* One that stays for good must not keep the mark. */
static void remove_if_unused(int folder, const Placeholder *target, bool is_free)
{
    const char *name = path_name(target->path);
    const Stamp *as_made = &target->as_made;
    Stamp now, around;
    if (!stamp_at(folder, "", &around) || !stamp_at(folder, name, &now) || !now.mode ||
        !(is_marked_placeholder(&now) || stamp_same_contents(as_made, &now)))
        return;
    /* `mkdir -p` leaves no trace, but a chmod after it does. */
    bool has_new_mode = S_ISDIR(as_made->mode) && now.mode != as_made->mode;
    if (has_new_mode && is_marked_placeholder(&now))
        warning(
            "the write target %s stays, though nothing was put in it, since its mode was changed",
            target->path);
    if (!is_free && !has_new_mode)
        return;
    bool is_removed =
        !has_new_mode && (S_ISDIR(now.mode) ? unlinkat(folder, name, AT_REMOVEDIR) == 0
                                            : file_remove(folder, name, &now));
    if (is_removed && is_marked_placeholder(&around))
        mark(folder, ".");
    else if (!is_removed && is_marked_placeholder(&now))
        utimensat(folder, name, NULL, AT_SYMLINK_NOFOLLOW);
}

bool placeholder_remove_if_unused(int folder, const Placeholder *target)
{
    const char *name = path_name(target->path);
    folder_take_turn(folder);
    bool is_free = !name_is_claimed(folder, name, CLAIM_USING);
    remove_if_unused(folder, target, is_free);
    name_release(folder, name);
    folder_end_turn(folder);
    return is_free;
}
