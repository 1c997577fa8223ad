#include "monitor/writes/lost_writes.h"

#include <limits.h>

#include "base/contents.h"
#include "base/fd.h"
#include "base/tree.h"
#include "base/warning.h"
#include "monitor/jobs/kept_home.h"
#include "monitor/jobs/state.h"
#include "monitor/writes/scratch.h"

enum { MOST_NAMES_SHOWN = 8 };

#define NOTE(list, ...) PUSH(list, text_format(__VA_ARGS__))

static bool hold(HeldFile *file, const Sandbox *sandbox, int root, const char *path)
{
    if (held_file_open(file, sandbox, root, path))
        return true;
    if (errno == EMFILE)
        warning("too many files are granted one by one to notice if one is replaced; grant their "
                "folder, or raise `ulimit -n`");
    return false;
}

/* In a folder that is granted too, the command finds a file by its name and may itself replace it.
 */
static void hold_single_files(LostWrites *lost_writes, int root)
{
    Entries view = lost_writes->sandbox->grant->view;
    HeldFile file;
    EACH (rule, view)
        if (rule->ops & OP_EDIT && !S_ISDIR(rule->type) &&
            !(rules_ops_at(view, path_parent(rule->text)) & OP_DELETE) &&
            hold(&file, lost_writes->sandbox, root, rule->text))
            PUSH(lost_writes->files, file);
}

static bool is_in_kept_home(const LostWrites *lost_writes, const ScratchLink *link)
{
    return lost_writes->sandbox->needs.kept_home.path && path_within(link->name, "home");
}

static int open_link(const LostWrites *lost_writes, const ScratchLink *link)
{
    return scratch_open(is_in_kept_home(lost_writes, link)
                            ? lost_writes->sandbox->needs.kept_home.fd
                            : lost_writes->scratch,
                        link->name);
}

static bool is_link_to(int fd, const char *target)
{
    char found[PATH_MAX];
    ssize_t length = readlinkat(fd, "", found, sizeof found);
    return length == (ssize_t)strlen(target) && memcmp(found, target, (size_t)length) == 0;
}

/* An earlier command of the session, whose grant may be narrower, can have taken a link's name. */
static bool is_shadowed(const LostWrites *lost_writes, const ScratchLink *planned)
{
    AUTO_FD found = scratch_open(lost_writes->scratch, planned->name);
    if (is_link_to(found, planned->target))
        return false;
    warning("%s is the session's own, and hides %s; remove it to get the link back", planned->shown,
            planned->real);
    return true;
}

bool lost_writes_begin(LostWrites *lost_writes, const Sandbox *sandbox, int root)
{
    if (!sandbox->spec.scratch)
        return true;
    const char *shared = sandbox->needs.shared_scratch; /* whose mounts end with init */
    lost_writes->scratch =
        open_without_links(root, shared ? shared : sandbox->spec.scratch + 1, O_PATH, 0);
    lost_writes->home = lost_writes->scratch < 0 ? -1 : scratch_open(lost_writes->scratch, "home");
    if (lost_writes->home < 0)
        return fail_errno("cannot open the private home");
    lost_writes->sandbox = sandbox;
    EACH (planned, sandbox->scratch_links) {
        WatchedLink link = {planned, .fd = -1};
        if (shared && !is_in_kept_home(lost_writes, planned) && is_shadowed(lost_writes, planned))
            continue;
        if (hold(&link.file, sandbox, root, planned->real) &&
            (link.fd = open_link(lost_writes, planned)) < 0)
            return fail_errno("cannot open the link %s", planned->shown);
        PUSH(lost_writes->links, link);
    }
    if (!sandbox->needs.is_staged)
        hold_single_files(lost_writes, root);
    return true;
}

const char *lost_writes_keep(int contents, const char *name)
{
    const char *place = path_join("kept", random_name(8));
    AUTO_FD folder = state_open(place, true);
    if (folder < 0)
        return NULL;
    const char *path = path_join(state_path(place), name);
    AUTO_FD copy = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (copy >= 0 && contents_copy(contents, copy))
        return path;
    fail_errno("cannot write %s", path);
    if (copy >= 0)
        unlinkat(folder, name, 0);
    rmdir(state_path(place));
    return NULL;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Losing its name stamped the link. From then on the command saw only its own copy, however often
 * it saved that again. A link that was first moved aside may have been stamped again later. */
static bool changed_since_save(const LostWrites *lost_writes, const WatchedLink *link,
                               struct timespec saved)
{
    struct stat file, name;
    if (fstat(link->file.fd, &file) < 0 || fstat(link->fd, &name) < 0 || !file.st_nlink ||
        (!lost_writes->sandbox->needs.is_staged && held_file_is_stale(&link->file)))
        return true;
    if (!file.st_ctim.tv_nsec)
        file.st_ctim.tv_sec += 2; /* some file systems round down by that much */
    return held_file_was_written(&link->file) &&
           (is_later(file.st_ctim, name.st_ctim) || is_later(file.st_ctim, saved));
}

/* Nothing tells whether the command or another program wrote to it before the save. */
static bool keep_displaced(LostWrites *lost_writes, const WatchedLink *link, int contents)
{
    if (lost_writes->sandbox->needs.is_staged || !held_file_was_written(&link->file) ||
        held_file_same_contents(contents, link->file.fd))
        return true;
    AUTO_FD old = held_file_reopen(link->file.fd, O_RDONLY);
    const char *kept = old < 0 ? NULL : lost_writes_keep(old, path_name(link->planned->name));
    if (kept)
        NOTE(lost_writes->warnings,
             "%s had been written to during the run when the command replaced it; that version is "
             "kept as %s",
             link->planned->shown, kept);
    return kept;
}

/* Else the next run would find this copy, and not the granted file. */
static void restore_link(LostWrites *lost_writes, const ScratchLink *link)
{
    if (is_in_kept_home(lost_writes, link) &&
        !kept_home_restore_link(&lost_writes->sandbox->needs.kept_home, link))
        NOTE(lost_writes->warnings, "a copy of %s stays in the kept home: %s", link->shown,
             strerror(errno));
}

static void save(LostWrites *lost_writes, const WatchedLink *link, int saved, struct timespec when)
{
    AUTO_FD contents = scratch_read(saved);
    if (contents < 0) {
        NOTE(lost_writes->errors, "cannot read what the command saved as %s: %s",
             link->planned->shown, strerror(errno));
        return;
    }
    bool has_changed =
        changed_since_save(lost_writes, link, when) || !keep_displaced(lost_writes, link, contents);
    if (!has_changed && held_file_overwrite(&link->file, contents)) {
        restore_link(lost_writes, link->planned);
        return;
    }
    const char *obstacle =
        has_changed ? "it was also changed in another way during the run" : strerror(errno);
    const char *kept = lost_writes_keep(contents, path_name(link->planned->name));
    NOTE(lost_writes->errors, "cannot save %s: %s; the command's version is %s%s",
         link->planned->shown, obstacle,
         kept ? "kept as " : "lost: ", kept ? kept : error_message());
    if (kept)
        restore_link(lost_writes, link->planned);
}

static void note_discarded(LostWrites *lost_writes, const char *shown)
{
    if (text_starts(shown, "~/"))
        PUSH(lost_writes->discarded, text_copy(shown, 2 + strcspn(shown + 2, "/")));
}

static void check_link(LostWrites *lost_writes, const WatchedLink *link)
{
    const ScratchLink *planned = link->planned;
    AUTO_FD found = open_link(lost_writes, planned);
    struct stat info;
    if (is_link_to(found, planned->target))
        return;
    if (found < 0 || fstat(found, &info) < 0) {
        NOTE(lost_writes->warnings,
             "the command removed or moved only the sandbox's link %s; %s is still there",
             planned->shown, planned->real);
    } else if (S_ISREG(info.st_mode) && info.st_uid == geteuid() && link->file.fd >= 0) {
        /* Another user's file may be one that root can read here and the command could not. */
        save(lost_writes, link, found, info.st_ctim);
        /* In a session, the next command must get the link again. */
        AUTO_FD folder = scratch_open(lost_writes->scratch, path_parent(planned->name));
        if (lost_writes->sandbox->needs.shared_scratch)
            unlinkat(folder, path_name(planned->name), 0);
    } else if (is_in_kept_home(lost_writes, planned)) {
        NOTE(lost_writes->warnings, "the command replaced the link %s in the kept home, not %s",
             planned->shown, planned->real);
    } else {
        NOTE(lost_writes->warnings,
             "the command replaced the sandbox's link %s, and what it put there is discarded; %s "
             "was not replaced",
             planned->shown, planned->real);
        note_discarded(lost_writes, planned->shown);
    }
}

static void check_file(LostWrites *lost_writes, const HeldFile *file)
{
    if (!held_file_was_written(file) || !held_file_is_stale(file))
        return;
    AUTO_FD old = held_file_reopen(file->fd, O_RDONLY);
    if (old < 0)
        fail_errno("cannot read it");
    AUTO_FD new = open_without_links(AT_FDCWD, file->path, O_PATH, 0);
    if (held_file_same_contents(old, new))
        return;
    const char *kept = old < 0 ? NULL : lost_writes_keep(old, path_name(file->path));
    const char *event =
        text_format("another program replaced or removed %s during the run",
                    places_shorten(&lost_writes->sandbox->grant->places, file->path));
    if (kept)
        NOTE(lost_writes->warnings, "%s; the file that the command was writing is kept as %s",
             event, kept);
    else
        NOTE(lost_writes->errors, "%s, and the command's writes to it are lost: %s", event,
             error_message());
}

/* Under a dot name programs keep caches, unless the grant shows that more was meant. */
static bool was_meant_to_stay(const Grant *grant, const char *name)
{
    return *name != '.' || rules_ops_at(grant->view, grant->places.home) & OP_CREATE;
}

static void check_home(LostWrites *lost_writes)
{
    Strings names = {0}, missed = {0};
    if (!scratch_list_home(lost_writes->sandbox, lost_writes->home, &names))
        NOTE(lost_writes->warnings,
             "not all that was discarded with the private home is listed: %s",
             errno == E2BIG ? "there are too many names" : strerror(errno));
    paths_sort(&names);
    EACH (name, names) {
        const char *shown = path_join("~", *name);
        PUSH(lost_writes->discarded, shown);
        if (was_meant_to_stay(lost_writes->sandbox->grant, *name))
            PUSH(missed, shown);
    }
    bool has_more = missed.count > MOST_NAMES_SHOWN;
    if (has_more)
        missed.count = MOST_NAMES_SHOWN;
    if (missed.count)
        NOTE(lost_writes->warnings,
             "discarded with the private home: %s%s; to keep a file, grant it with %s",
             text_join(missed, ", "), has_more ? " and more" : "",
             lost_writes->sandbox->grant->ceilings.was_chosen ? "fs_write" : "--write");
}

void lost_writes_collect(LostWrites *lost_writes)
{
    if (!lost_writes->sandbox)
        return;
    EACH (file, lost_writes->files) {
        check_file(lost_writes, file);
        fd_close(&file->fd);
    }
    if (!lost_writes->sandbox->needs.kept_home.path && !lost_writes->sandbox->needs.shared_scratch)
        check_home(lost_writes);
    /* These come last, as a flood of them could use up the warnings. */
    EACH (link, lost_writes->links) {
        check_link(lost_writes, link);
        fd_close(&link->file.fd);
        fd_close(&link->fd);
    }
    paths_sort(&lost_writes->discarded);
    fd_close(&lost_writes->home);
    fd_close(&lost_writes->scratch);
}

bool lost_writes_report(const LostWrites *lost_writes)
{
    EACH (line, lost_writes->warnings)
        warning("%s", *line);
    return !lost_writes->errors.count || fail("%s", text_join(lost_writes->errors, "; "));
}
