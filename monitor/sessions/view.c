#include "monitor/sessions/view.h"

#include <sys/mount.h>
#include <sys/statvfs.h>

#include "base/fd.h"
#include "base/tree.h"
#include "base/warning.h"
#include "monitor/sessions/locks.h"
#include "monitor/sessions/refresh.h"
#include "monitor/sessions/uncover.h"
#include "monitor/staging/journal.h"
#include "monitor/staging/stage.h"

static const char *by_descriptor(int fd)
{
    return text_format("/proc/self/fd/%d", fd);
}

static int open_store(const Session *session)
{
    return openat(session->folder, JOB_STAGED, O_PATH | O_CLOEXEC);
}

void view_keep_room(int store)
{
    enum { SCARCE = 256 << 10, PLENTY = 1 << 20 };
    struct statvfs disk;
    if (fstatvfs(store, &disk) < 0)
        return;
    if (disk.f_bavail * disk.f_frsize < SCARCE)
        journal_release_reserve(&(Journal){.store = store});
    else if (disk.f_bavail * disk.f_frsize > PLENTY)
        journal_reserve(&(Journal){.store = store});
}

void view_note_changes(const Session *session, int root, const Save *save)
{
    AUTO_FD store = open_store(session);
    Baseline baseline = baseline_load(store);
    view_keep_room(store);
    const Origin *before = save->path ? baseline_find(&baseline, save->path) : NULL;
    baseline_update(&baseline, store, root, session->layers);
    Origin *origin = save->path ? baseline_find(&baseline, save->path) : NULL;
    if (origin)
        baseline_vouch(origin, before, &save->found, &save->left, save->began_ns);
    baseline_save(&baseline, store);
}

bool view_is_staged(const Session *session, const char *path)
{
    const char *source = uncover_source(session, path);
    AUTO_FD found = source ? open_without_links(session->folder, path_join(JOB_STAGED, source),
                                                O_PATH | O_NOFOLLOW, 0)
                           : -1;
    return found >= 0;
}

static bool tell_if_covered(int root, const char *layer, bool *is_covered)
{
    struct stat here, outside;
    bool is_there =
        lstat(layer, &here) == 0 && fstatat(root, layer + 1, &outside, AT_SYMLINK_NOFOLLOW) == 0;
    *is_covered = is_there && here.st_dev != outside.st_dev;
    return is_there || errno == ENOENT || errno == ENOTDIR;
}

static bool make_layer(int store, const char *name, int lower)
{
    const char *upper = path_join(name, "upper"), *work = path_join(name, "work");
    struct stat info;
    if (fstat(lower, &info) < 0 || !make_folders(store, work, 0700))
        return false;
    if (mkdirat(store, upper, 0700) == 0 ? fchmodat(store, upper, info.st_mode & ALLPERMS, 0) < 0
                                         : errno != EEXIST)
        return false;
    return tree_remove(store, path_join(work, "work")); /* the mark of the last volatile mount */
}

/* Without "volatile", unmounting would flush the store's whole file system. */
static bool cover(int store, const char *name, const char *layer)
{
    AUTO_FD lower = open_without_links(AT_FDCWD, layer, O_PATH | O_DIRECTORY, 0);
    const char *folder = path_join(by_descriptor(store), name);
    return (lower >= 0 && make_layer(store, name, lower) &&
            mount("overlay", by_descriptor(lower), "overlay", MS_NOSUID | MS_NODEV,
                  text_format("lowerdir=%s,upperdir=%s/upper,workdir=%s/work,userxattr,volatile",
                              by_descriptor(lower), folder, folder)) == 0) ||
           fail_errno("cannot stage writes to %s", layer);
}

/* cordon's own state is never staged, even where it lies in a layer. */
static bool mount_anew(const Session *session, int root)
{
    const char *state_folder = path_parent(path_parent(session->path));
    bool is_covered;
    EACH (layer, session->layers)
        if (!tell_if_covered(root, *layer, &is_covered) ||
            (is_covered && umount2(*layer, MNT_DETACH | UMOUNT_NOFOLLOW) < 0))
            return fail_errno("cannot renew the session's view of %s", *layer);
    AUTO_FD state = open_without_links(AT_FDCWD, state_folder, O_PATH, 0);
    AUTO_FD store = open_without_links(AT_FDCWD, path_join(session->path, JOB_STAGED), O_PATH, 0);
    if (state < 0 || store < 0)
        return fail_errno("cannot open the staged changes of session %s", session->name);
    EACH (layer, session->layers) {
        if (!cover(store, text_format("%td", layer - session->layers.at), *layer))
            return false;
        if (!path_within(state_folder, *layer))
            continue;
        AUTO_FD place = open_without_links(AT_FDCWD, state_folder, O_PATH, 0);
        if (place < 0 ||
            mount(by_descriptor(state), by_descriptor(place), NULL, MS_BIND | MS_REC, NULL) < 0)
            return fail_errno("cannot keep %s out of the staged changes", state_folder);
    }
    return true;
}

static bool check_covered(const Session *session, int root)
{
    EACH (layer, session->layers) {
        bool is_covered;
        if (!tell_if_covered(root, *layer, &is_covered))
            return fail_errno("cannot examine %s", *layer);
        if (!is_covered)
            return fail("%s was moved or replaced while a command of session %s runs; stop that "
                        "command first",
                        *layer, session->name);
    }
    return true;
}

static void warn_of_stale(const Session *session, Strings stale)
{
    if (stale.count)
        warning("%s%s was changed outside, but the session cannot show that yet; a running "
                "command may be holding it",
                path_relative(stale.at[0], session->workspace),
                stale.count > 1 ? text_format(" (and %zu more)", stale.count - 1) : "");
}

/* A running command may yet write what it read long ago, and its writes cannot be told from those
 * of others. So while one that may write is running, changes count from its start. */
bool view_prepare(const Session *session, int root, bool is_alone, int64_t *began_ns)
{
    if (!make_folders(session->folder, JOB_STAGED, 0700))
        return fail_errno("cannot create %s/" JOB_STAGED, session->path);
    AUTO_FD store = open_store(session);
    Baseline baseline = baseline_load(store);
    Strings stale = {0};
    bool has_writer = !is_alone && locks_have_writer(session);
    *began_ns = stamp_now();
    view_keep_room(store);
    if (is_alone)
        stale = uncover_hidden(uncover_at_rest(session, store, root, &baseline));
    else if (!check_covered(session, root) ||
             !refresh_view(session, store, root, &baseline, &stale))
        return false;
    if (is_alone || (!has_writer && !stale.count))
        baseline_freshen(&baseline, *began_ns);
    baseline_save(&baseline, store);
    warn_of_stale(session, stale);
    return (!is_alone || mount_anew(session, root)) &&
           (locks_take_all(session) || fail_errno("cannot join session %s", session->name));
}

/* An overlay takes only a folder that exists. */
bool view_choose_layers(const Grant *grant, Strings writable, Strings *layers)
{
    Strings folders = {0};
    EACH (path, writable) {
        const char *folder = *path;
        while (!S_ISDIR(resolve(folder).type))
            folder = path_parent(folder);
        if (text_equal(folder, "/"))
            return fail("a session stages writes in folders below /, and %s is in none", *path);
        EACH (socket, grant->granted.unix_sockets)
            if (folder != *path && path_within(socket->text, folder))
                return fail("staging %s in a session takes an overlay on %s, through which the "
                            "socket %s would not work; grant a folder that exists",
                            *path, folder, socket->text);
        PUSH(folders, folder);
    }
    paths_sort(&folders);
    EACH (folder, folders)
        if (!layers->count || !path_within(*folder, layers->at[layers->count - 1]))
            PUSH(*layers, *folder);
    return stage_check_no_mounts_inside(*layers);
}
