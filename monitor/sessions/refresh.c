/* An overlay remembers what it has looked up. A remount makes it forget all that is not in use. For
 * the rest, the store must not be changed behind its back, or writes would go to a removed file. */
#include "monitor/sessions/refresh.h"

#include <linux/openat2.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "base/interrupt.h"
#include "base/replace.h"
#include "base/tree.h"
#include "monitor/sessions/locks.h"
#include "monitor/sessions/open_files.h"
#include "monitor/sessions/uncover.h"
#include "monitor/staging/upper.h"

enum { DEEPEST = 100 /* each level holds three descriptors */, CLOCK_SLACK_NS = 2000000000 };

typedef struct {
    const Session *session;
    int store;
    int64_t since_ns;
    Strings *stale;
    Strings open_files;
    bool has_evicted, knows_open_files;
} Refresh;

static bool remount(const Session *session)
{
    EACH (layer, session->layers)
        if (mount(NULL, *layer, NULL, MS_REMOUNT | MS_NOSUID | MS_NODEV, NULL) < 0)
            return fail_errno("cannot renew the session's view of %s", *layer);
    return true;
}

static bool needs_lookup(int folder, const char *name)
{
    struct open_how how = {O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_CACHED};
    AUTO_FD fd = (int)syscall(SYS_openat2, folder, name, &how, sizeof how);
    return fd < 0 && errno == EAGAIN;
}

/* If so, a name in it that needs no lookup just after a remount is in use, and no other is. */
static bool can_tell_use(int folder)
{
    return faccessat(folder, ".", X_OK, 0) == 0 && !needs_lookup(folder, ".");
}

/* A running command may write to the file at any moment, so it is checked under another name. */
static bool remove_if_unchanged(int folder, const char *name, const Stamp *seen)
{
    const char *aside = text_format(DRAFT_PREFIX "%s", random_name(12));
    Stamp now;
    if (S_ISDIR(seen->mode))
        return unlinkat(folder, name, AT_REMOVEDIR) == 0;
    if (!stamp_at(folder, name, &now) || now.ctime_ns != seen->ctime_ns ||
        !rename_to_free_name(folder, name, aside))
        return false;
    if (!file_has_writer(folder, aside) && stamp_at(folder, aside, &now) &&
        now.size == seen->size && now.mtime_ns == seen->mtime_ns && unlinkat(folder, aside, 0) == 0)
        return true;
    rename_into_view(folder, aside, name);
    return false;
}

/* Deleting it through the view parts the name from its users, as a save by renaming would. Then the
 * deletion is taken back. */
static bool evict(Refresh *refresh, const char *path, const Stamp *seen)
{
    const char *name = path_name(path);
    AUTO_FD shown = open_parent_without_links(path);
    Stamp left;
    if (shown < 0 || locks_have_mount(refresh->session, path) ||
        !remove_if_unchanged(shown, name, seen))
        return false;
    refresh->has_evicted = true;
    AUTO_FD staged = open_without_links(
        refresh->store, uncover_source(refresh->session, path_parent(path)), O_PATH, 0);
    return stamp_at(staged, name, &left) &&
           (!left.mode || (S_ISCHR(left.mode) && unlinkat(staged, name, 0) == 0));
}

/* One folder in the view, in the user's tree and in the store, which may not have it. */
typedef struct {
    int shown, real, staged;
    const char *path;
    int depth;
} Place;

static void check_folder(Refresh *refresh, const Place *place);

static void enter(Refresh *refresh, const Place *above, const char *name)
{
    int flags = O_PATH | O_DIRECTORY;
    AUTO_FD shown = open_without_links(above->shown, name, flags, 0);
    AUTO_FD real = open_without_links(above->real, name, flags, 0);
    AUTO_FD staged =
        above->staged < 0 ? -1 : open_without_links(above->staged, name, O_RDONLY | O_DIRECTORY, 0);
    if (shown >= 0 && real >= 0 && above->depth < DEEPEST &&
        (staged < 0 || !upper_is_opaque(staged)))
        check_folder(refresh,
                     &(Place){shown, real, staged, path_join(above->path, name), above->depth + 1});
}

/* The view has inode numbers of its own. A folder shows its entries as they are now. */
static bool shows(const Stamp *shown, const Stamp *real)
{
    return (shown->mode & S_IFMT) == (real->mode & S_IFMT) && shown->born_ns == real->born_ns &&
           (shown->ctime_ns == real->ctime_ns || (S_ISDIR(real->mode) && real->born_ns));
}

/* Returns whether the view's entry was already that of the user, or of the session. */
static bool renew_entry(Refresh *refresh, const Place *place, const char *name)
{
    Stamp shown, real, staged = {0};
    if (!stamp_at(place->shown, name, &shown) || !stamp_at(place->real, name, &real) ||
        (place->staged >= 0 && !stamp_at(place->staged, name, &staged)) || staged.mode ||
        shows(&shown, &real))
        return true;
    const char *path = path_join(place->path, name);
    if (!shown.mode || !evict(refresh, path, &shown))
        PUSH(*refresh->stale, path);
    return false;
}

/* A name that the user has removed is in no listing, but the view still finds it if it is in use.
 */
static void add_names_in_use(Refresh *refresh, const char *folder, Strings *names)
{
    if (!refresh->knows_open_files)
        refresh->open_files = open_files_within(refresh->session->layers);
    refresh->knows_open_files = true;
    EACH (path, refresh->open_files) {
        if (!path_within(*path, folder) || text_equal(*path, folder))
            continue;
        const char *below = path_relative(*path, folder);
        PUSH(*names, text_copy(below, strcspn(below, "/")));
    }
    paths_sort(names);
}

/* Only folders in use are entered, so the cost is not that of the tree. */
static void check_folder(Refresh *refresh, const Place *place)
{
    Strings names = {0};
    Stamp real;
    if (!stamp_at(place->real, "", &real) || !tree_names(place->real, ".", &names))
        return;
    bool is_stirred = real.ctime_ns >= refresh->since_ns, can_tell = can_tell_use(place->shown);
    if (is_stirred)
        add_names_in_use(refresh, place->path, &names);
    EACH (name, names) {
        interrupt_poll();
        bool is_used = !can_tell || !needs_lookup(place->shown, *name);
        if ((!is_stirred || renew_entry(refresh, place, *name)) && is_used)
            enter(refresh, place, *name);
    }
}

static void check_layer(Refresh *refresh, int root, const char *layer)
{
    AUTO_FD shown = open_without_links(AT_FDCWD, layer, O_PATH, 0);
    AUTO_FD real = open_without_links(root, layer + 1, O_PATH, 0);
    AUTO_FD staged =
        open_without_links(refresh->store, uncover_source(refresh->session, layer), O_PATH, 0);
    check_folder(refresh, &(Place){shown, real, staged, layer});
}

/* A running command may be at work in such a folder, so it is left alone until it hides something.
 */
static bool merge_folders(Refresh *refresh, const Covers *covers)
{
    bool has_merged = false;
    EACH (folder, covers->replaced) {
        AUTO_FD above = folder->hidden.count ? open_parent_without_links(folder->path) : -1;
        has_merged |= above >= 0 && can_tell_use(above) &&
                      needs_lookup(above, path_name(folder->path)) &&
                      uncover_folder(refresh->session, refresh->store, folder);
    }
    return has_merged;
}

bool refresh_view(const Session *session, int store, int root, Baseline *baseline, Strings *stale)
{
    Refresh refresh = {session, store, baseline->fresh_ns - CLOCK_SLACK_NS, stale};
    Covers covers = baseline_update(baseline, store, root, session->layers);
    if (!remount(session))
        return false;
    if (merge_folders(&refresh, &covers))
        covers = baseline_update(baseline, store, root, session->layers);
    EACH (folder, covers.replaced)
        EACH (path, folder->hidden)
            PUSH(*stale, *path);
    EACH (layer, session->layers)
        check_layer(&refresh, root, *layer);
    EACH (copy, covers.copies)
        if (!evict(&refresh, copy->path, &copy->staged))
            PUSH(*stale, copy->path);
    EACH (folder, covers.folders)
        evict(&refresh, *folder, &(Stamp){S_IFDIR});
    paths_sort(stale);
    if (!refresh.has_evicted)
        return true;
    baseline_update(baseline, store, root, session->layers);
    return remount(session);
}
