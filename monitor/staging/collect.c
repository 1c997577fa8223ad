#include "monitor/staging/collect.h"

#include <limits.h>

#include "base/contents.h"
#include "base/fd.h"
#include "base/interrupt.h"
#include "base/tree.h"
#include "base/warning.h"
#include "monitor/staging/upper.h"
#include "monitor/writes/change_limit.h"
#include "monitor/writes/placeholder.h"
#include "policy/grant/judge.h"

#define CHANGED_OUTSIDE "it was changed outside during the run"
#define MOVED_OUTSIDE "it was moved or removed outside during the run"
#define REPLACED_OUTSIDE "a folder above it was replaced outside during the run"

/* A staged file that is the copy of a real one with another name, or of one that is gone. */
typedef struct {
    size_t change;
    uint64_t origin;
} Renamed;

typedef struct {
    const Grant *grant;
    const Stage *stage;
    const Layer *layer;
    Upper upper;
    Changes *changes;
    TreeBudget budget;
    const char *last_refusal;
    VEC(uint64_t) inodes; /* of every real file that was looked at */
    VEC(Renamed) renamed;
    size_t with_attributes;
    const char *first_with_attributes;
} Collector;

/* One name, in the real tree and in the upper folder. */
typedef struct Pair {
    const struct Pair *parent;
    const char *path, *source;
    Stamp real, staged;
    bool hides_real;    /* the command does not see the real folder's entries */
    bool is_stirred;    /* the real folder has changed during the run */
    bool is_unverified; /* it may not be the folder that the command found */
} Pair;

/* From malloc, so that a folder's entries are forgotten once they have been collected. */
typedef struct {
    Pair *at;
    size_t count;
} Pairs;

static void pairs_free(Pairs *pairs)
{
    free(pairs->at);
}

static bool is_recent(const Collector *collector, const Pair *pair, int64_t time_ns)
{
    return time_ns >= stage_since(collector->stage, pair->path);
}

static uint64_t origin_of(const Collector *collector, const Pair *pair)
{
    return stage_origin(collector->stage, collector->layer, pair->path, &pair->staged);
}

static const char *forbids(const Grant *grant, Operation op, const char *path, mode_t mode)
{
    Answer answer = grant_judge(grant, BY_COMMIT, op, path, S_ISDIR(mode));
    return answer.allowed ? NULL : text_format("no %s: %s", ops_names(op).at[0], answer.reason);
}

static const char *refusal_by_grant(const Grant *grant, const Change *change, bool was_placeholder)
{
    mode_t before = change->before.mode, after = change->after;
    if ((before & S_IFMT) == (after & S_IFMT))
        return forbids(grant, OP_EDIT, change->path, after);
    const char *refusal = before ? forbids(grant, OP_DELETE, change->path, before) : NULL;
    if (refusal || !after || (was_placeholder && !forbids(grant, OP_EDIT, change->path, after)))
        return refusal;
    return forbids(grant, OP_CREATE, change->path, after);
}

static const char *conflict_of(const Collector *collector, const Pair *pair, const Change *change)
{
    if (!change->before.mode || (change_is_in_place(change) && S_ISDIR(change->after)))
        return NULL;
    if (is_recent(collector, pair, change->before.ctime_ns) &&
        !stage_is_own_doing(collector->stage, pair->path, &change->before))
        return CHANGED_OUTSIDE;
    return pair->parent->is_unverified && origin_of(collector, pair) != pair->real.inode
               ? REPLACED_OUTSIDE
               : NULL;
}

/* Of all that judging a change allocates, only the refusal is kept, and a run of equal ones once.
 */
static const char *refusal_of(Collector *collector, const Pair *pair, const Change *change)
{
    const void *mark = arena_mark();
    const char *refusal = conflict_of(collector, pair, change);
    if (!refusal)
        refusal = refusal_by_grant(collector->grant, change,
                                   is_marked_placeholder(&pair->real) &&
                                       (pair->real.mode & S_IFMT) == (change->after & S_IFMT));
    AUTO_BUFFER copy = {0};
    buffer_add_text(&copy, refusal ? refusal : "");
    arena_release(mark);
    if (copy.length && !text_equal(copy.data, collector->last_refusal))
        collector->last_refusal = text_copy(copy.data, copy.length);
    return copy.length ? collector->last_refusal : NULL;
}

static void record(Collector *collector, const Pair *pair, Change change)
{
    if (!change.refusal && !change.is_silent)
        change.refusal = refusal_of(collector, pair, &change);
    PUSH(*collector->changes, change);
}

static Change change_of(const Pair *pair)
{
    bool is_placeholder = is_marked_placeholder(&pair->real);
    return (Change){.path = pair->path,
                    .before = is_placeholder ? (Stamp){0} : pair->real,
                    .after = pair->staged.mode,
                    .source = pair->staged.mode ? pair->source : NULL,
                    .size = pair->staged.size};
}

static void warn_of_mode(const Collector *collector, const Pair *pair)
{
    warning("%s was changed outside during the run, so it keeps its mode %o; the command had %o",
            path_relative(pair->path, collector->grant->places.workspace),
            pair->real.mode & ALLPERMS, pair->staged.mode & ALLPERMS);
}

static void note_attributes(Collector *collector, const Pair *pair, int staged, int real)
{
    if (!is_recent(collector, pair, pair->real.ctime_ns) &&
        upper_has_own_attributes(staged, real) && !collector->with_attributes++)
        collector->first_with_attributes = pair->path;
}

/* A copy starts with the original's time, which is earlier than its own birth. */
static bool was_written(const Stamp *staged)
{
    return staged->mtime_ns >= staged->born_ns;
}

static bool has_same_contents(Collector *collector, const Pair *pair)
{
    mode_t mode = pair->staged.mode;
    if ((pair->real.mode & S_IFMT) != (mode & S_IFMT) || pair->real.size != pair->staged.size)
        return false;
    AUTO_FD real = contents_open(AT_FDCWD, pair->path, mode);
    AUTO_FD staged = contents_open(collector->upper.store, pair->source, mode);
    bool is_same = contents_equal(real, staged, mode);
    if (is_same && S_ISREG(mode))
        note_attributes(collector, pair, staged, real);
    return is_same;
}

static void note_renamed(Collector *collector, const Pair *pair)
{
    uint64_t origin = pair->parent->is_stirred ? origin_of(collector, pair) : 0;
    if (origin)
        PUSH(collector->renamed, (Renamed){collector->changes->count, origin});
}

/* Whether the name was in use, for anything, when the run began, and has been given up since. */
static bool has_vanished(const Collector *collector, const Pair *pair)
{
    if (pair->real.mode || !pair->parent->is_stirred)
        return false;
    const Stamp *folder = stage_found(collector->stage, pair->path);
    return folder ? !is_marked_placeholder(folder) : stage_had(collector->stage, pair->path);
}

static void collect_file(Collector *collector, const Pair *pair)
{
    Change change = change_of(pair);
    bool is_same = has_same_contents(collector, pair);
    bool is_rewritten = is_recent(collector, pair, pair->real.mtime_ns) ||
                        is_recent(collector, pair, pair->real.born_ns);
    bool is_stirred = is_recent(collector, pair, pair->real.ctime_ns);
    if (!pair->real.mode && pair->parent->real.mode)
        note_renamed(collector, pair);
    const void *mark = arena_mark();
    if (has_vanished(collector, pair))
        change.refusal = MOVED_OUTSIDE;
    arena_release(mark);
    if (is_marked_placeholder(&pair->real) && is_marked_placeholder(&pair->staged))
        return;
    /* Two runs that add the same line, or count up by one, have not done the same thing once. */
    if (!is_same || !change.before.mode ||
        (is_stirred && is_rewritten && was_written(&pair->staged))) {
        record(collector, pair, change);
    } else if (change.before.mode != change.after && is_stirred) {
        warn_of_mode(collector, pair);
    } else if (change.before.mode != change.after) {
        change.is_mode_only = S_ISREG(change.after);
        record(collector, pair, change);
    }
}

/* Whether the staged folder is known to have the mode that the real one had when the run began. */
static bool has_first_mode(const Collector *collector, const Pair *pair)
{
    const Stamp *found = stage_found(collector->stage, pair->path);
    return found && !is_recent(collector, pair, found->ctime_ns) &&
           found->mode == pair->staged.mode;
}

/* Whether it is the command that gave the staged folder another mode than the real one has. */
static bool has_set_mode(const Collector *collector, const Pair *pair)
{
    const Stamp *found = stage_found(collector->stage, pair->path);
    bool is_known = found && !is_recent(collector, pair, found->ctime_ns);
    if (pair->real.mode == pair->staged.mode || has_first_mode(collector, pair))
        return false;
    /* Equal times mean that the last thing done to it was not a chmod. */
    if (!pair->is_unverified && (!pair->is_stirred || (is_known && found->mode == pair->real.mode &&
                                                       pair->real.ctime_ns == pair->real.mtime_ns)))
        return true;
    warn_of_mode(collector, pair);
    return false;
}

/* Moving a folder leaves the change times of its entries as they were. */
static bool may_be_another(const Collector *collector, const Pair *pair, int staged)
{
    const Stamp *found = stage_found(collector->stage, pair->path);
    if (found)
        return !stamp_same_object(found, &pair->real);
    if (!pair->is_stirred || !pair->parent->is_stirred)
        return pair->parent->is_unverified;
    return !upper_is_copy(staged) || origin_of(collector, pair) != pair->real.inode;
}

static bool read_children(Collector *collector, Pair *pair, int real, int staged, Pairs *children)
{
    Strings names = {0}, hidden = {0};
    size_t length = strlen(pair->path);
    if ((staged >= 0 && !tree_names_within(staged, ".", length, collector->budget, &names)) ||
        (pair->hides_real && !tree_names_within(real, ".", length, collector->budget, &hidden)))
        return false;
    EACH (name, hidden)
        PUSH(names, *name);
    paths_sort(&names);
    children->at = must_have(calloc(names.count + 1, sizeof *children->at));
    EACH (name, names) {
        interrupt_poll();
        Pair child = {pair, path_join(pair->path, *name),
                      staged >= 0 ? path_join(pair->source, *name) : NULL};
        errno = ENAMETOOLONG;
        if (strlen(child.path) >= PATH_MAX || (child.source && strlen(child.source) >= PATH_MAX) ||
            !tree_budget_spend(&collector->budget, strlen(child.path)) ||
            (real >= 0 && !stamp_at(real, *name, &child.real)) ||
            (staged >= 0 && !upper_stamp(&collector->upper, staged, *name, &child.staged)))
            return false;
        children->at[children->count++] = child;
    }
    return true;
}

/* The real folder is judged through the descriptor that its entries were read from, and after them.
 * Sets `was_copied` if the staged folder is the copy of a real one. */
static bool read_folder(Collector *collector, Pair *pair, Pairs *children, bool *was_copied)
{
    bool was_folder = S_ISDIR(pair->real.mode), is_folder = S_ISDIR(pair->staged.mode);
    AUTO_FD real =
        was_folder ? open_without_links(AT_FDCWD, pair->path, O_PATH | O_DIRECTORY, 0) : -1;
    if (was_folder && real < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
        return false;
    AUTO_FD staged = is_folder ? open_without_links(collector->upper.store, pair->source,
                                                    O_RDONLY | O_DIRECTORY, 0)
                               : -1;
    Stamp now = {0};
    pair->hides_real =
        real >= 0 && (pair->parent->hides_real || !is_folder || upper_is_opaque(staged));
    if ((is_folder && staged < 0) || !read_children(collector, pair, real, staged, children) ||
        (real >= 0 && !stamp_at(real, "", &now)))
        return false;
    pair->is_stirred = was_folder && (real < 0 || is_recent(collector, pair, now.ctime_ns));
    pair->is_unverified = was_folder && (!stamp_same_object(&pair->real, &now) ||
                                         may_be_another(collector, pair, staged));
    *was_copied = is_folder && (pair->path == collector->layer->path || upper_is_copy(staged));
    AUTO_FD readable = real >= 0 && is_folder ? openat(real, ".", O_RDONLY | O_CLOEXEC) : -1;
    if (readable >= 0)
        note_attributes(collector, pair, staged, readable);
    return true;
}

/* A missing argument's folder gets a new time when the command makes it, and may stay empty. */
static bool was_made(const Collector *collector, const Pair *pair)
{
    if (pair->path != collector->layer->path || !is_marked_placeholder(&pair->real) ||
        pair->staged.mtime_ns == collector->layer->copy.mtime_ns)
        return false;
    EACH (rule, collector->grant->asked.fs)
        if (rule->is_argument && text_equal(rule->text, pair->path))
            return true;
    return false;
}

static Change folder_change(const Collector *collector, const Pair *pair, bool was_copied)
{
    Change change = change_of(pair);
    bool stays_folder = S_ISDIR(pair->real.mode) && S_ISDIR(change.after);
    if (stays_folder && !was_made(collector, pair) && !has_set_mode(collector, pair)) {
        change.is_silent = true;
        change.after = pair->real.mode;
    }
    if (!stays_folder && S_ISDIR(change.after) && (was_copied || has_vanished(collector, pair)))
        change.refusal = MOVED_OUTSIDE;
    return change;
}

static bool collect(Collector *collector, Pair *pair);

/* A folder that the command only passed through is kept for the sake of changes in it, and only if
 * it is closed or may be gone. */
static bool collect_folder(Collector *collector, Pair *pair)
{
    Changes *changes = collector->changes;
    __attribute__((cleanup(pairs_free))) Pairs children = {0};
    bool was_copied;
    if (!read_folder(collector, pair, &children, &was_copied))
        return errno == E2BIG
                   ? fail("there are more than the limit of %d changed paths, or of %d MiB of "
                          "paths; change fewer in one run, or use --write-mode direct",
                          CHANGES_MAX_PATHS, CHANGES_MAX_BYTES >> 20)
                   : fail_errno("cannot list %s", pair->path);
    Change change = folder_change(collector, pair, was_copied);
    bool is_recorded = change.is_silent ? !change.before.mode || (change.after & S_IRWXU) != S_IRWXU
                                        : change.before.mode || change.after;
    if (is_recorded)
        record(collector, pair, change);
    size_t count = changes->count;
    EACH (child, children)
        if (!collect(collector, child))
            return false;
    bool was_passed_through =
        change.is_silent || (change.refusal && was_copied && has_first_mode(collector, pair));
    if (is_recorded && changes->count == count && was_passed_through)
        changes->count--;
    return true;
}

static bool collect(Collector *collector, Pair *pair)
{
    interrupt_poll();
    if (pair->real.mode && !S_ISDIR(pair->real.mode))
        PUSH(collector->inodes, pair->real.inode);
    if (S_ISDIR(pair->real.mode) || S_ISDIR(pair->staged.mode))
        return collect_folder(collector, pair);
    if (pair->staged.mode)
        collect_file(collector, pair);
    else if (change_of(pair).before.mode)
        record(collector, pair, change_of(pair));
    return true;
}

/* The folders that were made for a write target will have been removed again. */
static void add_placeholders_above(Collector *collector, const char *path)
{
    const char *parent = path_parent(path);
    Stamp stamp;
    if (!stamp_path(parent, &stamp) || !is_marked_placeholder(&stamp) ||
        changes_find(*collector->changes, parent))
        return;
    add_placeholders_above(collector, parent);
    PUSH(*collector->changes, (Change){.path = parent, .after = stamp.mode, .is_silent = true});
}

static bool collect_layer(Collector *collector, const Layer *layer)
{
    Pair outside = {.is_stirred = true},
         root = {&outside, layer->path, stage_upper(collector->stage, layer)};
    const Stamp *found = stage_found(collector->stage, layer->path);
    Changes *changes = collector->changes;
    if (!stamp_path(root.path, &root.real) ||
        !upper_stamp(&collector->upper, collector->upper.store, root.source, &root.staged))
        return fail_errno("cannot look at %s", root.path);
    bool is_file = S_ISREG(root.staged.mode);
    if (!root.staged.mode || (is_file && stamp_untouched(&layer->copy, &root.staged)))
        return true;
    collector->layer = layer;
    size_t before = changes->count;
    add_placeholders_above(collector, root.path);
    size_t count = changes->count;
    if (is_file && !(found && stamp_same_object(found, &root.real))) {
        Change change = change_of(&root);
        change.refusal = root.real.mode ? CHANGED_OUTSIDE : MOVED_OUTSIDE;
        record(collector, &root, change);
    } else if (!collect(collector, &root)) {
        return false;
    }
    changes->count = changes->count == count ? before : changes->count;
    return true;
}

/* If the command had renamed the original, the old name would have been looked at too. */
static void refuse_vanished(Collector *collector)
{
    SORT(collector->inodes, numbers_compare);
    EACH (copy, collector->renamed)
        if (!collector->inodes.count ||
            !bsearch(&copy->origin, collector->inodes.at, collector->inodes.count,
                     sizeof copy->origin, numbers_compare))
            collector->changes->at[copy->change].refusal = MOVED_OUTSIDE;
}

bool collect_changes(Stage *stage, const Grant *grant, int store, Changes *changes)
{
    Collector collector = {grant,
                           stage,
                           .upper.store = store,
                           .changes = changes,
                           .budget = {CHANGES_MAX_PATHS, CHANGES_MAX_BYTES},
                           .last_refusal = ""};
    folder_index_close(&stage->index);
    EACH (layer, stage->layers)
        if (!collect_layer(&collector, layer))
            return fail_in("cannot read the staged changes");
    refuse_vanished(&collector);
    if (collector.with_attributes)
        warning("the command set only an access list or extended attributes on %s%s; those are not "
                "committed",
                path_relative(collector.first_with_attributes, grant->places.workspace),
                collector.with_attributes > 1
                    ? text_format(" and %zu more", collector.with_attributes - 1)
                    : "");
    return true;
}
