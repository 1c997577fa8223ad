/* Everything is done on descriptors. Sources are real paths, opened with links refused, so what is
 * mounted is what the policy judged; targets are opened the same way below the new root. */
#include "sandbox/mounts.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/mount.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "sandbox/landlock.h"
#include "sandbox/mount_calls.h"
#include "sandbox/overlay.h"
#include "sandbox/proc_shield.h"

enum { DETACH = 2 /* MNT_DETACH; its header clashes with linux/mount.h */ };

typedef struct {
    const char *path; /* NULL if there is none */
    int fd;
} OpenFolder;

/* Steps come sorted by path, so the next one is likely to need a folder that is still open. */
typedef struct {
    Confinement *state;
    int root;
    VEC(dev_t) own_devices; /* the only file systems in which anything is ever created */
    int masks[2];           /* a file and a folder, both unreadable */
    unsigned spare_files;
    OpenFolder way[4]; /* own folders, each within the one before, to where the last step was */
    size_t depth;
    OpenFolder taken_from; /* the host's folder that held the last source */
} Builder;

static bool is_own(const Builder *builder, int fd)
{
    struct stat info;
    if (fstat(fd, &info) < 0)
        return false;
    EACH (device, builder->own_devices)
        if (*device == info.st_dev)
            return true;
    errno = EXDEV;
    return false;
}

static int open_inside(const Builder *builder, const char *path)
{
    return open_without_links(builder->root, path[1] ? path + 1 : ".", O_PATH | O_NOFOLLOW, 0);
}

/* An empty file or folder, unless something has that name already. */
static bool make_entry(int parent, const char *path, mode_t type)
{
    const char *name = path_name(path);
    return parent >= 0 && ((S_ISDIR(type) ? mkdirat(parent, name, 0755)
                                          : mknodat(parent, name, S_IFREG | 0444, 0)) == 0 ||
                           errno == EEXIST);
}

/* Closes the folders that do not lead to `path`. Returns its own descriptor, if that is open. */
static int turn_to(Builder *builder, const char *path)
{
    while (builder->depth && !path_within(path, builder->way[builder->depth - 1].path))
        fd_close(&builder->way[--builder->depth].fd);
    if (builder->depth && text_equal(path, builder->way[builder->depth - 1].path))
        return builder->way[builder->depth - 1].fd;
    return path[1] ? -1 : builder->root;
}

/* Takes over `fd`, and lends it back. Fails with EXDEV if it is the host's. */
static int keep_if_own(Builder *builder, const char *path, int fd)
{
    if (fd < 0 || !is_own(builder, fd))
        return fd_close(&fd), -1;
    if (builder->depth == COUNT(builder->way))
        fd_close(&builder->way[--builder->depth].fd);
    builder->way[builder->depth++] = (OpenFolder){path, fd};
    return fd;
}

/* Lends a descriptor of `path`, which is made if it is missing. Fails with EXDEV if it is the
 * host's, or missing in a folder of the host's, and with ELOOP behind a link. */
static int own_folder(Builder *builder, const char *path)
{
    int fd = turn_to(builder, path);
    if (fd >= 0)
        return fd;
    int parent = own_folder(builder, path_parent(path));
    if (parent < 0 ? errno != EXDEV : !make_entry(parent, path, S_IFDIR))
        return -1;
    fd = parent < 0 ? open_inside(builder, path)
                    : open_without_links(parent, path_name(path), O_PATH, 0);
    if (fd < 0 && errno == ENOENT && parent < 0)
        errno = EXDEV;
    return keep_if_own(builder, path, fd);
}

static int own_parent(Builder *builder, const char *path)
{
    return own_folder(builder, path_parent(path));
}

static bool mount_at(Builder *builder, int mount, int target, const MountStep *step)
{
    turn_to(builder, path_parent(step->target)); /* what is open within it gets covered */
    return mount_move(mount, target, "");
}

static bool add_rule(const Builder *builder, int fd, const MountStep *step)
{
    return fd >= 0 && (!step->ops || landlock_allow(builder->state, fd, step->ops));
}

static bool attach(Builder *builder, int mount, const MountStep *step)
{
    struct stat info;
    if (mount < 0 || fstat(mount, &info) < 0)
        return false;
    if (S_ISLNK(info.st_mode)) {
        errno = ELOOP;
        return false;
    }
    if (!landlock_allow_typed(builder->state, mount, info.st_mode, step->ops))
        return false;
    int parent = own_parent(builder, step->target);
    if (parent >= 0 || errno != EXDEV)
        return make_entry(parent, step->target, info.st_mode) &&
               mount_move(mount, parent, path_name(step->target));
    AUTO_FD target = open_inside(builder, step->target);
    return mount_at(builder, mount, target, step);
}

static bool do_tmpfs(Builder *builder, const MountStep *step)
{
    /* Empty files take memory too, so they are bounded in proportion. */
    const char *size = text_format("%" PRId64, step->size);
    const char *inodes = text_format("%" PRId64, step->size / 4096 + 65536);
    const char *options[] = {
        "mode", "755", step->size == NO_LIMIT ? NULL : "size", size, "nr_inodes", inodes, NULL};
    AUTO_FD mount = mount_new("tmpfs", options, MOUNT_ATTR_NODEV);
    struct stat info;
    if (mount < 0 && (errno == EPERM || errno == ENOSYS))
        builder->state->symptom = (HostSymptom){BARRIER_MOUNT, errno};
    if (mount < 0 || fstat(mount, &info) < 0)
        return false;
    PUSH(builder->own_devices, info.st_dev);
    if (builder->root >= 0)
        return attach(builder, mount, step);
    /* On top of the old root, which stays the start of this process's paths until the pivot. */
    AUTO_FD old_root = open("/", O_PATH | O_CLOEXEC);
    builder->root = fd_take(&mount);
    return mount_move(builder->root, old_root, "");
}

static bool do_proc(Builder *builder, const MountStep *step)
{
    AUTO_FD mount = mount_new("proc", (const char *[]){NULL}, MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
    if (mount < 0 && errno == EPERM)
        builder->state->symptom = (HostSymptom){BARRIER_PROC, errno};
    return attach(builder, mount, step);
}

static bool do_devpts(Builder *builder, const MountStep *step)
{
    const char *options[] = {"ptmxmode", "666", "mode", "620", "max", "256", NULL};
    AUTO_FD mount = mount_new("devpts", options, MOUNT_ATTR_NOEXEC);
    return attach(builder, mount, step);
}

static bool do_bind(Builder *builder, const MountStep *step)
{
    OpenFolder *folder = &builder->taken_from;
    const char *parent = path_parent(step->source);
    if (!folder->path || !text_equal(folder->path, parent)) {
        fd_close(&folder->fd);
        *folder = (OpenFolder){parent, open_without_links(AT_FDCWD, parent, O_PATH, 0)};
    }
    AUTO_FD tree = mount_clone_at(folder->fd, path_name(step->source), step->attributes);
    return attach(builder, tree, step);
}

static bool do_rebind(Builder *builder, const MountStep *step)
{
    AUTO_FD source = open_inside(builder, step->source);
    AUTO_FD tree = mount_clone(source, step->attributes);
    return attach(builder, tree, step);
}

static bool do_scratch(Builder *builder, const MountStep *step)
{
    AUTO_FD source = open_without_links(AT_FDCWD, step->source, O_PATH, 0);
    AUTO_FD tree = mount_clone(source, step->attributes);
    struct stat info;
    if (tree < 0 || fstat(tree, &info) < 0)
        return false;
    PUSH(builder->own_devices, info.st_dev);
    return attach(builder, tree, step);
}

static bool do_overlay(Builder *builder, const MountStep *step)
{
    const Confinement *state = builder->state;
    const char *name = text_format("%zu", step->layer);
    AUTO_FD store = state->spec->store ? open_without_links(AT_FDCWD, state->spec->store, O_PATH, 0)
                                       : open_inside(builder, state->spec->scratch);
    AUTO_FD folder =
        store < 0 || mkdirat(store, name, 0700) < 0 ? -1 : openat(store, name, O_PATH | O_CLOEXEC);
    AUTO_FD mount = overlay_make(step, folder);
    return attach(builder, mount, step);
}

/* Makes something in the root under a name that is only used until the root is sealed. */
static int make_spare(Builder *builder, mode_t mode, const char *contents, size_t length)
{
    const char *name = text_format(".spare%u", builder->spare_files++);
    if (S_ISDIR(mode))
        return mkdirat(builder->root, name, 0) < 0
                   ? -1
                   : openat(builder->root, name, O_PATH | O_CLOEXEC);
    AUTO_FD file = openat(builder->root, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return file >= 0 && write_all(file, contents, length)
               ? openat(builder->root, name, O_PATH | O_CLOEXEC)
               : -1;
}

static bool remove_spares(Builder *builder)
{
    while (builder->spare_files > 0) {
        const char *name = text_format(".spare%u", --builder->spare_files);
        if (unlinkat(builder->root, name, 0) < 0 &&
            (errno != EISDIR || unlinkat(builder->root, name, AT_REMOVEDIR) < 0))
            return false;
    }
    return true;
}

/* fstat would ask the server of a mount, which may be dead or stalled. Another user's FUSE mount
 * tells nothing at all, and is taken for a folder. */
static bool tell_if_folder(int fd, bool *is_folder)
{
    struct statx info;
    bool is_known = statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &info) == 0;
    *is_folder = !is_known || S_ISDIR(info.stx_mode);
    return is_known || errno == EACCES;
}

static bool do_mask(Builder *builder, const MountStep *step)
{
    AUTO_FD target = open_inside(builder, step->target);
    bool is_folder;
    if (target < 0 || !tell_if_folder(target, &is_folder))
        return errno == ENOENT; /* gone since it matched, and so nothing to hide */
    int *mask = &builder->masks[is_folder];
    if (*mask < 0)
        *mask = make_spare(builder, is_folder ? S_IFDIR : 0, "", 0);
    AUTO_FD tree = mount_clone(*mask, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
    return mount_at(builder, tree, target, step);
}

static bool do_shield(Builder *builder, const MountStep *step)
{
    AUTO_FD proc = open_inside(builder, step->target);
    Strings to_mask = {0};
    if (!proc_shield(proc, &to_mask))
        return false;
    EACH (name, to_mask)
        if (!do_mask(builder, &(MountStep){STEP_MASK, path_join(step->target, *name)}))
            return false;
    return true;
}

static bool do_file(Builder *builder, const MountStep *step)
{
    size_t length = step_file_size(step);
    int parent = own_parent(builder, step->target);
    AUTO_FD file = parent < 0 ? -1
                              : openat(parent, path_name(step->target),
                                       O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file >= 0)
        return write_all(file, step->source, length) && add_rule(builder, file, step);
    if (errno != EXDEV && errno != EEXIST)
        return false;
    /* The host's own is shown here: cover it, if there is one. */
    AUTO_FD target = open_inside(builder, step->target);
    if (target < 0)
        return errno == ENOENT;
    AUTO_FD spare = make_spare(builder, 0644, step->source, length);
    AUTO_FD tree = mount_clone(spare, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV);
    return add_rule(builder, tree, step) && mount_at(builder, tree, target, step);
}

/* These mean that the path lies in a host's folder, behind a link or under a mask, and so is
 * already as it should be. */
static bool is_already_shown(void)
{
    return errno == EXDEV || errno == EEXIST || errno == ELOOP || errno == ENOTDIR ||
           errno == EROFS;
}

static bool do_link(Builder *builder, const MountStep *step)
{
    int parent = own_parent(builder, step->target);
    return (parent >= 0 && symlinkat(step->source, parent, path_name(step->target)) == 0) ||
           is_already_shown();
}

static bool do_folder(Builder *builder, const MountStep *step)
{
    int own = own_folder(builder, step->target);
    AUTO_FD hosts = own < 0 && errno == EXDEV ? open_inside(builder, step->target) : -1;
    return own < 0 && hosts < 0 ? errno == ELOOP && !step->ops
                                : add_rule(builder, MAX(own, hosts), step);
}

static bool do_mode(Builder *builder, const MountStep *step)
{
    int folder = turn_to(builder, step->target);
    if (folder < 0)
        folder = keep_if_own(builder, step->target, open_inside(builder, step->target));
    return (folder >= 0 && fchmodat(folder, ".", step->attributes, 0) == 0) || errno == ENOENT ||
           is_already_shown();
}

static bool do_rule(Builder *builder, const MountStep *step)
{
    AUTO_FD target = open_inside(builder, step->target);
    return add_rule(builder, target, step);
}

static bool do_seal(Builder *builder, const MountStep *step)
{
    if (!step->target[1] && !remove_spares(builder))
        return false;
    AUTO_FD mount = open_inside(builder, step->target);
    return mount_restrict(mount, MOUNT_ATTR_RDONLY, 0);
}

static const struct {
    bool (*carry_out)(Builder *builder, const MountStep *step);
    const char *verb;
} actions[] = {
    [STEP_FOLDER] = {do_folder, "make the folder"},
    [STEP_FILE] = {do_file, "make the file"},
    [STEP_LINK] = {do_link, "make the link"},
    [STEP_TMPFS] = {do_tmpfs, "mount a tmpfs at"},
    [STEP_PROC] = {do_proc, "mount"},
    [STEP_SHIELD] = {do_shield, "keep root from changing"},
    [STEP_DEVPTS] = {do_devpts, "mount"},
    [STEP_BIND] = {do_bind, "mount"},
    [STEP_REBIND] = {do_rebind, "mount"},
    [STEP_SCRATCH] = {do_scratch, "mount"},
    [STEP_OVERLAY] = {do_overlay, "stage writes to"},
    [STEP_MASK] = {do_mask, "mask"},
    [STEP_RULE] = {do_rule, "add a Landlock rule for"},
    [STEP_MODE] = {do_mode, "set the mode of"},
    [STEP_SEAL] = {do_seal, "seal"},
};

static bool fail_step(const MountStep *step)
{
    const char *verb = actions[step->kind].verb;
    if (errno == ELOOP)
        return fail("cannot %s %s: it became a link after it was checked", verb, step->target);
    if (step->kind == STEP_OVERLAY && (errno == EINVAL || errno == ENODEV || errno == EPERM))
        return fail(
            "cannot %s %s: the kernel refuses an overlay there (%s); it or the state folder may be "
            "on a file system that cannot take one, and XDG_STATE_HOME moves the latter",
            verb, step->target, strerror(errno));
    if (errno == ENOSPC && step->kind != STEP_OVERLAY)
        return fail("cannot %s %s: too many mounts (fs.mount-max); match whole folders in deny and "
                    "protect, or raise tmp_size if it is tiny",
                    verb, step->target);
    return fail_errno("cannot %s %s", verb, step->target);
}

bool mounts_make_private(Confinement *)
{
    return syscall(SYS_mount, NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 ||
           fail_errno("mount");
}

/* Descriptors are left open here; a later step closes all of them. */
bool mounts_build_root(Confinement *state)
{
    Builder builder = {.state = state, .root = -1, .masks = {-1, -1}, .taken_from.fd = -1};
    mode_t callers_mask = umask(022);
    EACH (step, state->spec->steps)
        if (!actions[step->kind].carry_out(&builder, step))
            return fail_step(step);
    umask(callers_mask);
    if (fchdir(builder.root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0)
        return fail_errno("pivot_root");
    return syscall(SYS_umount2, ".", DETACH) == 0 || fail_errno("cannot detach the old root");
}

bool mounts_enter_cwd(Confinement *state)
{
    return chdir(state->spec->cwd) == 0 || fail_errno("%s", state->spec->cwd);
}
