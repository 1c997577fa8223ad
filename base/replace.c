#include "base/replace.h"

#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/vfs.h>

#include "base/attributes.h"
#include "base/fd.h"
#include "base/tree.h"
#include "base/warning.h"

/* Some file systems, NFS among them, have no flags for rename. */
bool rename_to_free_name(int folder, const char *from, const char *to)
{
    Stamp taken;
    if (renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL)
        return false;
    if (linkat(folder, from, folder, to, 0) == 0)
        return unlinkat(folder, from, 0) == 0;
    if (!stamp_at(folder, to, &taken))
        return false;
    errno = EEXIST;
    return !taken.mode && renameat(folder, from, folder, to) == 0;
}

static const char *third_name(const char *draft)
{
    return text_format("%s~", draft);
}

bool rename_resume_exchange(int folder, const char *draft, const char *name)
{
    const char *third = third_name(draft);
    if (rename_to_free_name(folder, third, draft) || errno == ENOENT ||
        (errno == EEXIST && rename_to_free_name(folder, third, name)))
        return true;
    return errno == EEXIST && rename_into_view(folder, third, name);
}

bool rename_exchange(int folder, const char *draft, const char *name)
{
    if (renameat2(folder, draft, folder, name, RENAME_EXCHANGE) == 0)
        return true;
    if (errno != EINVAL || renameat(folder, draft, folder, third_name(draft)) < 0)
        return false;
    int cause = renameat(folder, name, folder, draft) == 0 ? 0 : errno;
    if (!rename_resume_exchange(folder, draft, name))
        return false;
    errno = cause;
    return cause == 0;
}

const char *rename_into_view(int folder, const char *draft, const char *name)
{
    const char *other = text_format("%.200s.kept-%s", name, random_name(6));
    if (rename_to_free_name(folder, draft, name))
        return name;
    return errno == EEXIST && rename_to_free_name(folder, draft, other) ? other : NULL;
}

/* These refuse a lease whenever their server has not offered one. */
static bool is_on_network(int fd)
{
    enum { SMB2_MAGIC = (int)0xfe534d42, CIFS_MAGIC = (int)0xff534d42 };
    struct statfs info;
    int type = fstatfs(fd, &info) == 0 ? (int)info.f_type : 0;
    return type == NFS_SUPER_MAGIC || type == SMB2_MAGIC || type == CIFS_MAGIC;
}

/* The kernel gives a read lease only on a file that nobody has open for writing. */
bool file_has_writer(int folder, const char *name)
{
    AUTO_FD fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return errno == EWOULDBLOCK;
    /* A writer that comes before the close is announced by a signal; this one is ignored. */
    return fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) < 0 &&
           errno == EAGAIN && !is_on_network(fd);
}

static const char *draft_name(void)
{
    return text_format(DRAFT_PREFIX "%s", random_name(16));
}

static bool give_up(int folder, const char *draft)
{
    int cause = errno;
    unlinkat(folder, draft, 0);
    errno = cause;
    return false;
}

bool file_create(int folder, const char *name, const Buffer *contents)
{
    const char *draft = draft_name();
    AUTO_FD fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return fd >= 0 && ((write_all(fd, contents->data, contents->length) && fsync(fd) == 0 &&
                        rename_to_free_name(folder, draft, name)) ||
                       give_up(folder, draft));
}

typedef bool Comparison(const Stamp *a, const Stamp *b);

/* A writer that has gone has left its mark, so writers are looked for first. */
static bool is_still(int folder, const char *name, const Stamp *seen, Comparison *is_same)
{
    Stamp now;
    bool is_idle = !S_ISREG(seen->mode) || !file_has_writer(folder, name);
    bool holds = is_idle && stamp_at(folder, name, &now) && is_same(seen, &now);
    errno = EAGAIN;
    return holds;
}

static bool keep_for_owner(int folder, const char *draft, const char *name)
{
    const char *kept = rename_into_view(folder, draft, name);
    if (!kept || !text_equal(kept, name))
        warning("%s was saved twice at once; the other version is beside it, as %s", name,
                kept ? kept : draft);
    errno = EAGAIN;
    return false;
}

/* Set-id bits go, as they do when the kernel sees a write. */
static bool write_like(int folder, const char *draft, int old, const Stamp *seen,
                       const Buffer *contents, Stamp *made)
{
    AUTO_FD fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 && write_all(fd, contents->data, contents->length) && owner_copy(old, fd) &&
           access_list_remove(fd) && attributes_copy(old, fd, NULL) &&
           fchmod(fd, seen->mode & ACCESSPERMS) == 0 && fsync(fd) == 0 && stamp_at(fd, "", made);
}

bool file_replace(int folder, const char *name, int old, const Stamp *seen, const Buffer *contents)
{
    const char *draft = draft_name();
    Stamp made;
    if (!write_like(folder, draft, old, seen, contents, &made) ||
        !is_still(folder, name, seen, stamp_untouched) || !rename_exchange(folder, draft, name))
        return give_up(folder, draft);
    if (is_still(folder, draft, seen, stamp_same_mode))
        return unlinkat(folder, draft, 0) == 0;
    if (!rename_exchange(folder, draft, name) ||
        !is_still(folder, draft, &made, stamp_same_contents))
        return keep_for_owner(folder, draft, name);
    return give_up(folder, draft);
}

bool file_remove(int folder, const char *name, const Stamp *seen)
{
    const char *draft = draft_name();
    if (!is_still(folder, name, seen, stamp_untouched) || !rename_to_free_name(folder, name, draft))
        return false;
    return is_still(folder, draft, seen, stamp_same_mode) ? unlinkat(folder, draft, 0) == 0
                                                          : keep_for_owner(folder, draft, name);
}
