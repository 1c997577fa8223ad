#include "monitor/staging/baseline.h"

#include <limits.h>
#include <stdio.h>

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
    return origin ? origin->since_ns : 0;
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
} Scan;

/* A folder, staged and real. */
typedef struct {
    int staged, real;
    size_t depth;
    int64_t since_ns; /* for what is newly staged in it */
    bool is_certain, is_stirred, hides_real;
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
static bool unstage_if_outdated(const Folder *folder, const char *name, const Stamp *staged,
                                const Stamp *real, Origin *origin)
{
    bool is_outdated = !real->mode || (real->ctime_ns >= origin->since_ns &&
                                       !stamp_untouched(&origin->real, real));
    if (staged->ctime_ns != origin->staged_ns)
        origin->is_unchanged = !is_outdated && is_mere_copy(folder, name, staged, real);
    origin->staged_ns = staged->ctime_ns;
    return origin->is_unchanged && is_outdated && !folder->hides_real &&
           !file_has_writer(folder->staged, name) && unlinkat(folder->staged, name, 0) == 0;
}

static void scan_name(Scan *scan, const Folder *folder, const char *name, const char *real_name,
                      const char *path);

static void scan_entries(Scan *scan, Folder folder, const char *path)
{
    Strings names = {0};
    if (folder.staged < 0 || folder.real < 0 || folder.depth > DEEPEST ||
        !tree_names_within(folder.staged, ".", strlen(path), scan->budget, &names))
        return;
    folder.hides_real |= upper_is_opaque(folder.staged);
    EACH (name, names)
        if (tree_budget_spend(&scan->budget, strlen(path) + strlen(*name)))
            scan_name(scan, &folder, *name, *name, path_join(path, *name));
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
    if (S_ISREG(staged.mode) && unstage_if_outdated(folder, name, &staged, &real, &origin))
        return;
    if (S_ISDIR(staged.mode) && S_ISDIR(real.mode)) {
        AUTO_FD ours = open_without_links(folder->staged, name, O_RDONLY | O_DIRECTORY, 0);
        AUTO_FD theirs = open_without_links(folder->real, real_name, O_PATH | O_DIRECTORY, 0);
        bool was_entered = S_ISDIR(origin.real.mode);
        scan_entries(scan,
                     (Folder){ours, theirs, folder->depth + 1,
                              was_entered ? folder->since_ns : origin.since_ns, is_certain,
                              is_stirred, folder->hides_real},
                     path);
    } else if (S_ISDIR(staged.mode) && S_ISDIR(origin.real.mode) && folder->depth &&
               !folder->hides_real && unlinkat(folder->staged, name, AT_REMOVEDIR) == 0) {
        return; /* the user has removed a folder in which nothing is staged */
    }
    PUSH(scan->new.origins, origin);
}

void baseline_update(Baseline *baseline, int store, int root, Strings layers)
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
}
