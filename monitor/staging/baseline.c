#include "monitor/staging/baseline.h"

#include <limits.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/contents.h"
#include "base/fd.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/replace.h"
#include "base/tree.h"
#include "monitor/staging/upper.h"
#include "monitor/writes/change_limit.h"

#define BASELINE "baseline"
#define DRAFT "baseline.new"
enum { VERSION = 1, DEEPEST = 200 /* each level holds two descriptors */ };

typedef struct {
    uint32_t version, origin_size;
    int64_t fresh_ns;
    uint64_t count;
} Header;

/* FNV-1a. A chosen collision gives a path an earlier time, and so only more conflicts. */
uint64_t baseline_key(const char *path)
{
    uint64_t key = UINT64_C(14695981039346656037);
    for (; *path; path++)
        key = (key ^ (unsigned char)*path) * UINT64_C(1099511628211);
    return key;
}

Baseline baseline_load(int store)
{
    AUTO_FD file = openat(store, BASELINE, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER bytes = {0};
    Header header = {0};
    Stamp made = {0};
    if (file >= 0 && read_up_to(file, SIZE_MAX, &bytes) && bytes.length >= sizeof header)
        memcpy(&header, bytes.data, sizeof header);
    size_t size = bytes.length - sizeof header;
    if (header.version != VERSION || header.origin_size != sizeof(Origin) ||
        header.count != size / sizeof(Origin)) {
        stamp_at(store, "", &made);
        return (Baseline){made.born_ns};
    }
    Origin *origins = memcpy(arena_alloc(size + 1), bytes.data + sizeof header, size);
    return (Baseline){header.fresh_ns, {origins, header.count, header.count}};
}

void baseline_save(const Baseline *baseline, int store)
{
    Header header = {VERSION, sizeof(Origin), baseline->fresh_ns, baseline->origins.count};
    AUTO_FD file = openat(store, DRAFT, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    /* Renaming over a file would have ext4 write the new one out at once. */
    if (file >= 0 && write_all(file, &header, sizeof header) &&
        write_all(file, baseline->origins.at, header.count * sizeof(Origin)) &&
        renameat2(store, DRAFT, store, BASELINE, RENAME_EXCHANGE) < 0)
        renameat(store, DRAFT, store, BASELINE);
    unlinkat(store, DRAFT, 0);
}

Origin *baseline_find(const Baseline *baseline, const char *path)
{
    uint64_t key = baseline_key(path);
    return baseline->origins.count ? bsearch(&key, baseline->origins.at, baseline->origins.count,
                                             sizeof(Origin), numbers_compare)
                                   : NULL;
}

int64_t baseline_since(const Baseline *baseline, const char *path)
{
    const void *mark = arena_mark();
    const Origin *origin;
    while (!(origin = baseline_find(baseline, path)) && !text_equal(path, "/"))
        path = path_parent(path);
    arena_release(mark);
    return origin ? MAX(origin->since_ns, origin->vouched_ns) : 0;
}

void baseline_freshen(Baseline *baseline, int64_t now_ns)
{
    baseline->fresh_ns = now_ns;
    EACH (origin, baseline->origins)
        origin->since_ns = MAX(origin->since_ns, origin->vouched_ns);
}

/* A copy has its original's size and time. */
void baseline_vouch(Origin *origin, const Origin *before, const Stamp *found, const Stamp *left,
                    int64_t since_ns)
{
    const Stamp *real = &origin->real;
    if (before && before->vouched_ns && before->vouched_staged_ns == found->ctime_ns)
        since_ns = before->vouched_ns;
    else if (before || found->size != real->size || found->mtime_ns != real->mtime_ns ||
             found->mode != real->mode)
        return;
    origin->vouched_ns = since_ns;
    origin->vouched_staged_ns = left->ctime_ns;
}

void baseline_renew(Baseline *baseline, const char *path, const Stamp *real)
{
    Origin *origin = baseline_find(baseline, path);
    if (origin)
        *origin = (Origin){origin->key, S_ISDIR(real->mode) ? origin->since_ns : real->ctime_ns + 1,
                           *real, .is_certain = true};
}

void baseline_note_own_change(Baseline *baseline, const char *path, const Stamp *real)
{
    if (!baseline_find(baseline, path)) {
        PUSH(baseline->origins,
             (Origin){baseline_key(path), baseline_since(baseline, path), *real});
        SORT(baseline->origins, numbers_compare);
    }
    baseline_find(baseline, path)->own_ns = real->ctime_ns;
}

typedef struct {
    const Baseline *old;
    Baseline new;
    TreeBudget budget;
    Covers covers;
    size_t contested; /* paths so far */
} Scan;

/* A folder, staged and real. */
typedef struct {
    int staged, real;
    size_t depth;
    int64_t since_ns; /* for what is newly staged in it */
    bool is_certain, is_stirred;
    Replaced *replaced;  /* that it is or lies in; or NULL */
    int64_t replaced_ns; /* when that was made, if it was since the last update */
} Folder;

static bool is_mere_copy(const Folder *folder, const char *name, const Stamp *staged,
                         const Stamp *real)
{
    if (staged->mode != real->mode || staged->size != real->size || staged->links != 1)
        return false;
    AUTO_FD ours = contents_open(folder->staged, name, staged->mode);
    AUTO_FD theirs = contents_open(folder->real, name, real->mode);
    return contents_equal(ours, theirs, real->mode) && !upper_has_own_attributes(ours, theirs);
}

/* Opening a file for writing, or touching it, stages a copy. That must not hide a later edit. */
static bool is_outdated_copy(const Folder *folder, const char *name, const Stamp *staged,
                             const Stamp *real, Origin *origin)
{
    bool is_outdated = !real->mode || (real->ctime_ns >= origin->since_ns &&
                                       !stamp_untouched(&origin->real, real));
    if (staged->ctime_ns != origin->staged_ns)
        origin->is_unchanged = !is_outdated && is_mere_copy(folder, name, staged, real);
    origin->staged_ns = staged->ctime_ns;
    return origin->is_unchanged && is_outdated && !file_has_writer(folder->staged, name);
}

/* A name that only the real folder has was deleted if it was there when the folder was replaced. */
static void scan_hidden(Scan *scan, const Folder *folder, Strings staged, const char *above)
{
    Strings names = {0};
    if (!tree_names_within(folder->real, ".", strlen(above), scan->budget, &names)) {
        folder->replaced->path = NULL;
        return;
    }
    EACH (name, names) {
        Stamp real;
        interrupt_poll();
        if (paths_find(staged, *name) || !stamp_at(folder->real, *name, &real) || !real.mode)
            continue;
        const char *path = path_join(above, *name);
        const Origin *known = baseline_find(scan->old, path);
        bool was_there =
            known ? known->real.mode : folder->replaced_ns && real.born_ns <= folder->replaced_ns;
        if (!was_there) {
            PUSH(folder->replaced->hidden, path);
            continue;
        }
        PUSH(folder->replaced->deleted, path);
        PUSH(scan->new.origins,
             known ? *known
                   : (Origin){baseline_key(path), folder->since_ns, real, 0, folder->is_certain});
    }
}

static void scan_name(Scan *scan, const Folder *folder, const char *name, const char *real_name,
                      const char *path);

static void scan_entries(Scan *scan, const Folder *folder, const char *path)
{
    Strings names = {0};
    bool is_whole = folder->staged >= 0 && folder->real >= 0 && folder->depth <= DEEPEST &&
                    tree_names_within(folder->staged, ".", strlen(path), scan->budget, &names);
    for (size_t i = 0; is_whole && i < names.count; i++)
        if ((is_whole = tree_budget_spend(&scan->budget, strlen(path) + strlen(names.at[i]))))
            scan_name(scan, folder, names.at[i], names.at[i], path_join(path, names.at[i]));
    scan->contested += !is_whole;
    if (folder->replaced && is_whole)
        scan_hidden(scan, folder, names, path);
    else if (folder->replaced)
        folder->replaced->path = NULL;
}

/* A replaced folder that could not all be read is not listed, and so stays as it is. */
static void scan_folder(Scan *scan, Folder folder, const Stamp *staged, Origin *origin,
                        const char *path)
{
    Replaced replaced = {path};
    bool is_opaque = upper_is_opaque(folder.staged);
    if (is_opaque && !folder.replaced)
        folder.replaced = &replaced;
    int64_t opaque_ns = folder.replaced ? MAX(staged->born_ns, 1) : 0;
    size_t contested = scan->contested;
    if (opaque_ns != origin->opaque_ns)
        folder.replaced_ns = MAX(folder.replaced_ns, opaque_ns);
    origin->opaque_ns = opaque_ns;
    scan_entries(scan, &folder, path);
    origin->shows_real = !folder.replaced;
    origin->is_contested = folder.replaced || scan->contested != contested;
    scan->contested += origin->is_contested;
    if (is_opaque)
        PUSH(folder.replaced->opaque, path);
    if (folder.replaced == &replaced && replaced.path)
        PUSH(scan->covers.replaced, replaced);
}

static void scan_leaf(Scan *scan, const Folder *folder, const char *name, const Stamp *staged,
                      const Stamp *real, Origin *origin, const char *path)
{
    origin->shows_real = false;
    scan->contested += S_ISDIR(real->mode) || real->ctime_ns >= origin->since_ns;
    if (S_ISDIR(staged->mode) && S_ISDIR(origin->real.mode) && folder->depth && !folder->replaced)
        PUSH(scan->covers.folders, path);
    if (!(S_ISREG(staged->mode) || S_ISLNK(staged->mode)) ||
        !is_outdated_copy(folder, name, staged, real, origin))
        return;
    if (folder->replaced)
        PUSH(folder->replaced->hidden, path);
    else
        PUSH(scan->covers.copies, (Copy){path, *staged});
}

/* What is not listed counts from the folder above it, so a folder that the user does not have,
 * such as a new node_modules, need not be entered; nor is any failure here an error. */
static void scan_name(Scan *scan, const Folder *folder, const char *name, const char *real_name,
                      const char *path)
{
    Stamp staged, real;
    interrupt_poll();
    const Origin *known = baseline_find(scan->old, path);
    if (!stamp_at(folder->staged, name, &staged) || !stamp_at(folder->real, real_name, &real)) {
        if (known)
            PUSH(scan->new.origins, *known);
        return;
    }
    if (!staged.mode)
        return;
    bool is_stirred = real.ctime_ns >= scan->old->fresh_ns;
    bool is_certain = folder->is_certain && (!is_stirred || !folder->is_stirred ||
                                             (known && stamp_same_object(&known->real, &real)));
    Origin origin =
        known ? *known : (Origin){baseline_key(path), folder->since_ns, real, 0, is_certain};
    bool was_shown = S_ISDIR(origin.real.mode) && (!known || known->shows_real);
    if (origin.vouched_staged_ns != staged.ctime_ns)
        origin.vouched_ns = 0;
    if (S_ISDIR(staged.mode) && S_ISDIR(real.mode)) {
        AUTO_FD ours = open_without_links(folder->staged, name, O_RDONLY | O_DIRECTORY, 0);
        AUTO_FD theirs = open_without_links(folder->real, real_name, O_PATH | O_DIRECTORY, 0);
        scan_folder(scan,
                    (Folder){ours, theirs, folder->depth + 1,
                             was_shown ? folder->since_ns : origin.since_ns, is_certain, is_stirred,
                             folder->replaced, folder->replaced_ns},
                    &staged, &origin, path);
    } else {
        /* A folder that was only passed through until now is deleted as it was last shown. */
        if (was_shown && !origin.is_contested && !S_ISDIR(staged.mode))
            origin.since_ns = MAX(origin.since_ns, folder->since_ns);
        scan_leaf(scan, folder, name, &staged, &real, &origin, path);
    }
    PUSH(scan->new.origins, origin);
}

Covers baseline_update(Baseline *baseline, int store, int root, Strings layers)
{
    Scan scan = {baseline, {baseline->fresh_ns}, {CHANGES_MAX_PATHS, CHANGES_MAX_BYTES}};
    EACH (layer, layers) {
        const char *above = path_parent(*layer);
        AUTO_FD staged = openat(store, text_format("%td", layer - layers.at), O_PATH | O_CLOEXEC);
        AUTO_FD real = open_without_links(root, above[1] ? above + 1 : ".", O_PATH, 0);
        scan_name(&scan, &(Folder){staged, real, 0, baseline->fresh_ns, true}, "upper",
                  path_name(*layer), *layer);
    }
    SORT(scan.new.origins, numbers_compare);
    *baseline = scan.new;
    return scan.covers;
}
