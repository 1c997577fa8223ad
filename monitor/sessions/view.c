#include "monitor/sessions/view.h"

#include <sys/mount.h>

#include "base/fd.h"
#include "base/tree.h"
#include "monitor/jobs/job.h"
#include "monitor/staging/baseline.h"

static const char *by_descriptor(int fd)
{
    return text_format("/proc/self/fd/%d", fd);
}

/* A running command keeps the files it uses in the view, even after the user has replaced them, and
 * any other command may build on those. So only a view that is mounted anew counts as fresh. */
static int64_t update_baseline(const Session *session, int root, bool is_fresh)
{
    AUTO_FD store = openat(session->folder, JOB_STAGED, O_PATH | O_CLOEXEC);
    Baseline baseline = baseline_load(store);
    int64_t now_ns = stamp_now();
    baseline_update(&baseline, store, root, session->layers);
    if (is_fresh)
        baseline.fresh_ns = now_ns;
    baseline_save(&baseline, store);
    return now_ns;
}

void view_note_changes(const Session *session, int root)
{
    update_baseline(session, root, false);
}

static bool is_covered(int root, const char *layer)
{
    struct stat here, outside;
    return lstat(layer, &here) == 0 &&
           fstatat(root, layer + 1, &outside, AT_SYMLINK_NOFOLLOW) == 0 &&
           here.st_dev != outside.st_dev;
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
    EACH (layer, session->layers)
        if (is_covered(root, *layer) && umount2(*layer, MNT_DETACH | UMOUNT_NOFOLLOW) < 0)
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

/* An overlay remembers what it has looked up. A remount makes it forget all that is not in use. */
static bool refresh(const Session *session, int root)
{
    EACH (layer, session->layers) {
        if (!is_covered(root, *layer))
            return fail("%s was moved or replaced while a command of session %s runs; stop that "
                        "command first",
                        *layer, session->name);
        if (mount(NULL, *layer, NULL, MS_REMOUNT | MS_NOSUID | MS_NODEV, NULL) < 0)
            return fail_errno("cannot renew the session's view of %s", *layer);
    }
    return true;
}

bool view_prepare(const Session *session, int root, bool is_alone, int64_t *began_ns)
{
    if (!make_folders(session->folder, JOB_STAGED, 0700))
        return fail_errno("cannot create %s/" JOB_STAGED, session->path);
    *began_ns = update_baseline(session, root, is_alone);
    return is_alone ? mount_anew(session, root) : refresh(session, root);
}
