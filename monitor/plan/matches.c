#include "monitor/plan/matches.h"

#include <dirent.h>
#include <limits.h>
#include <sys/param.h>

#include "base/fd.h"
#include "base/interrupt.h"
#include "policy/paths/stall.h"

enum { LISTING_SIZE = 32 << 10, MOST_SEARCHED_BYTES = 4 << 20 };

typedef struct {
    const Globs *globs;
    Entries view;
    Verdict least; /* that gets a mask */
    size_t most_masks, searched_bytes;
    Matches found;
    char path[PATH_MAX + NAME_MAX + 2];
} Walk;

typedef struct {
    int fd;
    size_t depth, path_length;
    const GlobState *state;
    GlobState *child_state;
    bool is_in_view;
    Verdict weakest; /* of the folder and all that has been seen below it */
} Folder;

static void mask(Walk *walk, Verdict verdict, mode_t type)
{
    if (verdict >= walk->least && walk->found.masks.count < walk->most_masks)
        PUSH(walk->found.masks,
             (Entry){.text = text_format("%s", *walk->path ? walk->path : "/"),
                     .type = type,
                     .ops = verdict == VERDICT_DENIED ? MASK_HIDDEN : MASK_READ_ONLY});
}

/* An earlier run could have closed the folder to hide a match, and open it again in this one. */
static Verdict mask_unsearched(Walk *walk, int parent, const char *name, const GlobState *state)
{
    struct stat info;
    Verdict verdict = VERDICT_FREE;
    int cause = errno;
    if (errno == ENOENT || (errno == EACCES && fstatat(parent, name, &info, 0) == 0 &&
                            info.st_uid != getuid() && !(info.st_mode & (S_IXGRP | S_IXOTH))))
        return globs_verdict(walk->globs, state, NULL);
    for (size_t i = 0; i < walk->globs->globs.count; i++)
        if (state[i])
            verdict = MAX(verdict, walk->globs->lists.at[walk->globs->globs.at[i].list]);
    PUSH(walk->found.unsearched,
         (Blindspot){text_format("%s", *walk->path ? walk->path : "/"), cause});
    return MAX(verdict, globs_verdict(walk->globs, state, NULL));
}

static Verdict search(Walk *walk, int parent, const char *name, Folder folder);

static void visit(Walk *walk, Folder *folder, const char *name, mode_t type)
{
    const Globs *globs = walk->globs;
    GlobState *state = folder->child_state;
    globs_step(globs, folder->state, folder->depth, name, S_ISDIR(type), state);
    Verdict verdict = globs_verdict(globs, state, NULL);
    /* Such as a .git that is a file: rewritten, it would lead git around what is protected. */
    if (!verdict && S_ISREG(type) && globs_pass_through(globs, state, folder->depth + 1))
        verdict = VERDICT_PROTECTED;
    bool descends = S_ISDIR(type) && globs_differ_below(globs, state);
    if (verdict || descends) {
        walk->path[folder->path_length] = '/';
        size_t length = (size_t)(stpcpy(walk->path + folder->path_length + 1, name) - walk->path);
        bool is_in_view = folder->is_in_view || rules_ops_at(walk->view, walk->path);
        if (descends && (is_in_view || rules_ops_below(walk->view, walk->path)))
            verdict =
                search(walk, folder->fd, name,
                       (Folder){-1, folder->depth + 1, length, state, NULL, is_in_view, verdict});
        else
            mask(walk, verdict, type);
        walk->path[folder->path_length] = '\0';
    }
    folder->weakest = MIN(folder->weakest, verdict);
}

/* Without a word to the server of what may be mounted there. 0 on failure. */
static mode_t type_unasked(int folder, const char *name)
{
    struct statx info;
    if (statx(folder, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC, STATX_TYPE,
              &info) == 0)
        return info.stx_mode & S_IFMT;
    if (errno != EACCES)
        return 0;
    AUTO_FD foreign_mount = openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return foreign_mount >= 0 ? S_IFDIR : 0;
}

static bool visit_named(Walk *walk, Folder *folder, const char *name)
{
    mode_t type = type_unasked(folder->fd, name);
    if (!type)
        return errno == ENOENT || errno == ENAMETOOLONG;
    visit(walk, folder, name, type);
    return true;
}

static bool visit_listed(Walk *walk, Folder *folder)
{
    char *listing = must_have(malloc(LISTING_SIZE));
    ssize_t size;
    bool is_whole = true;
    while (is_whole && (size = getdents64(folder->fd, listing, LISTING_SIZE)) != 0) {
        is_whole = size > 0;
        interrupt_poll();
        for (ssize_t at = 0; is_whole && at < size;) {
            const struct dirent64 *entry = (const void *)(listing + at);
            const char *name = entry->d_name;
            at += entry->d_reclen;
            if (name[0] == '.' && (!name[1] || (name[1] == '.' && !name[2])))
                continue;
            if (entry->d_type == DT_UNKNOWN)
                is_whole = visit_named(walk, folder, name);
            else
                visit(walk, folder, name, (mode_t)DTTOIF(entry->d_type));
        }
    }
    free(listing);
    return is_whole;
}

static bool visit_children(Walk *walk, int parent, const char *name, Folder *folder)
{
    Strings names = {0};
    bool are_known =
        !folder->weakest && globs_next_names(walk->globs, folder->state, folder->depth, &names);
    AUTO_FD fd = open_if_answering(parent, name, *walk->path ? walk->path : "/",
                                   (are_known ? O_PATH : O_RDONLY) | O_DIRECTORY);
    folder->fd = fd;
    if (fd < 0)
        return false;
    errno = ENAMETOOLONG;
    if (folder->path_length > PATH_MAX / 2)
        return false; /* a match below could not be named to the kernel */
    EACH (known, names)
        if (!visit_named(walk, folder, *known))
            return false;
    return are_known || visit_listed(walk, folder);
}

static void note_searched(Walk *walk, const char *path)
{
    if (walk->searched_bytes > MOST_SEARCHED_BYTES)
        return;
    walk->searched_bytes += strlen(path);
    PUSH(walk->found.searched,
         walk->searched_bytes > MOST_SEARCHED_BYTES ? "" : text_copy(path, strlen(path)));
}

static Verdict search(Walk *walk, int parent, const char *name, Folder folder)
{
    size_t masks_before = walk->found.masks.count;
    if (text_equal(walk->path, "/proc"))
        return folder.weakest;
    folder.child_state = must_have(calloc(globs_state_size(walk->globs), sizeof(GlobState)));
    if (!visit_children(walk, parent, name, &folder))
        folder.weakest = mask_unsearched(walk, parent, name, folder.state);
    else if (folder.is_in_view)
        note_searched(walk, *walk->path ? walk->path : "/");
    free(folder.child_state);
    if (folder.weakest == VERDICT_DENIED)
        walk->found.masks.count = masks_before;
    mask(walk, folder.weakest, S_IFDIR);
    return folder.weakest;
}

static Matches find(const Globs *globs, Entries view, Verdict least, size_t most)
{
    if (!globs->globs.count)
        return (Matches){0};
    Walk walk = {globs, view, least, most};
    GlobState *state = arena_alloc(globs_state_size(globs) * sizeof *state);
    globs_start(globs, state);
    search(&walk, AT_FDCWD, "/",
           (Folder){.state = state,
                    .is_in_view = rules_ops_at(view, "/"),
                    .weakest = globs_verdict(globs, state, NULL)});
    return walk.found;
}

Matches matches_find(const Globs *globs, Entries view)
{
    return find(globs, view, VERDICT_PROTECTED, SIZE_MAX);
}

Entries matches_find_denied(const Globs *globs, Entries view, size_t most)
{
    return find(globs, view, VERDICT_DENIED, most).masks;
}
