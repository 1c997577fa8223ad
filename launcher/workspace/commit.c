#include "launcher/workspace/commit.h"

#include <stdio.h>

#include "base/contents.h"
#include "base/fd.h"
#include "base/tree.h"
#include "launcher/workspace/conflicts.h"

#define DRAFT_PREFIX ".cordon-"
enum { FEW_CHANGES = 32 };

typedef struct {
    Journal *journal;
    const Change *change;
    const char *draft; /* where the new object is made; NULL if there is none */
    bool is_renamed;   /* else it lies in a new folder's draft, and arrives with that */
} Item;
typedef VEC(Item) Items;

static bool keeps_folder(const Change *change)
{
    return S_ISDIR(change->before.mode) && S_ISDIR(change->after);
}

static Items items_of(Journal *journal, const char *suffix)
{
    Items items = {0};
    Item top = {0};
    EACH (change, journal->changes) {
        Item item = {journal, change};
        if (top.change && path_within(change->path, top.change->path)) {
            item.draft = change->after
                             ? path_join(top.draft, path_relative(change->path, top.change->path))
                             : NULL;
        } else if (change->after && !keeps_folder(change)) {
            item.draft = path_join(
                path_parent(change->path),
                text_format(DRAFT_PREFIX "%s-%zu%s", journal->job->id, items.count, suffix));
            item.is_renamed = true;
            top = item;
        }
        PUSH(items, item);
    }
    return items;
}

static bool set_folder_mode(const char *path, mode_t mode)
{
    AUTO_FD parent = open_parent_without_links(path);
    return parent >= 0 &&
           fchmodat(parent, path_name(path), mode & ALLPERMS, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_closed_folder(mode_t mode)
{
    return S_ISDIR(mode) && (mode & S_IRWXU) != S_IRWXU;
}

static bool open_folder(const Item *item)
{
    mode_t mode = item->change->before.mode;
    return !is_closed_folder(mode) || set_folder_mode(item->change->path, mode | S_IRWXU);
}

/* A setuid or setgid bit is never carried over to new contents. */
static bool write_file(const Item *item, int source, int folder, const char *name)
{
    const Change *change = item->change;
    AUTO_FD file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct stat info;
    if (file < 0 || !contents_copy(source, file) || fchmod(file, change->after & ACCESSPERMS) < 0 ||
        fstat(file, &info) < 0)
        return false;
    errno = EIO; /* the staged file did not survive a crash */
    return info.st_size == change->size &&
           (item->journal->changes.count > FEW_CHANGES || fsync(file) == 0);
}

static bool write_draft(const Item *item)
{
    if (!item->draft)
        return true;
    mode_t mode = item->change->after;
    const char *name = path_name(item->draft);
    AUTO_FD folder = open_parent_without_links(item->draft);
    if (folder < 0 || S_ISDIR(mode))
        return folder >= 0 && mkdirat(folder, name, S_IRWXU) == 0;
    if (S_ISFIFO(mode))
        return mkfifoat(folder, name, 0) == 0 &&
               fchmodat(folder, name, mode & ACCESSPERMS, AT_SYMLINK_NOFOLLOW) == 0;
    AUTO_FD source = contents_open(item->journal->store, item->change->source, mode);
    AUTO_BUFFER target = {0};
    if (source >= 0 && S_ISLNK(mode))
        return contents_read(source, mode, 0, &target) && symlinkat(target.data, folder, name) == 0;
    return source >= 0 && write_file(item, source, folder, name);
}

static bool undo(const Item *item)
{
    AUTO_FD folder = item->is_renamed ? open_parent_without_links(item->draft) : -1;
    if (folder >= 0 && !tree_remove(folder, path_name(item->draft)))
        return false;
    mode_t mode = item->change->before.mode;
    return !is_closed_folder(mode) || set_folder_mode(item->change->path, mode) || errno == ENOENT;
}

/* A file that another file replaces needs no removing: the rename does it in one step. */
static bool remove_old(const Item *item)
{
    const Change *change = item->change;
    bool was_folder = S_ISDIR(change->before.mode);
    if (!change->before.mode || (change->after && was_folder == S_ISDIR(change->after)))
        return true;
    AUTO_FD folder = open_parent_without_links(change->path);
    return (folder >= 0 &&
            unlinkat(folder, path_name(change->path), was_folder ? AT_REMOVEDIR : 0) == 0) ||
           errno == ENOENT;
}

static bool place_draft(const Item *item)
{
    if (!item->is_renamed)
        return true;
    AUTO_FD folder = open_parent_without_links(item->draft);
    return folder >= 0 &&
           (renameat(folder, path_name(item->draft), folder, path_name(item->change->path)) == 0 ||
            errno == ENOENT);
}

/* Last, and deepest first, because a mode may close the folder. */
static bool close_folder(const Item *item)
{
    return !S_ISDIR(item->change->after) ||
           set_folder_mode(item->change->path, item->change->after) || errno == EACCES;
}

typedef enum { PARENTS_FIRST, CHILDREN_FIRST } Order;

static bool for_all(Items items, Order order, bool (*step)(const Item *item), const char *verb)
{
    for (size_t i = 0; i < items.count; i++) {
        const Item *item = &items.at[order == PARENTS_FIRST ? i : items.count - 1 - i];
        if (!step(item))
            return fail_errno("cannot %s %s", verb, item->change->path);
    }
    return true;
}

/* For many files, one flush of the file system is far quicker than one for each. */
static bool flush(Items items)
{
    dev_t flushed = 0;
    EACH (item, items) {
        AUTO_FD folder = open_without_links(AT_FDCWD, path_parent(item->change->path),
                                            O_RDONLY | O_DIRECTORY, 0);
        struct stat info;
        if (folder < 0 || fstat(folder, &info) < 0)
            continue;
        if (items.count <= FEW_CHANGES ? fsync(folder) < 0
                                       : info.st_dev != flushed && syncfs(folder) < 0)
            return fail_errno("cannot flush %s", path_parent(item->change->path));
        flushed = info.st_dev;
    }
    return true;
}

static bool prepare(Journal *journal, Items items)
{
    if (journal->phase == PHASE_PREPARING && !for_all(items, CHILDREN_FIRST, undo, "tidy up"))
        return false;
    if (!conflicts_check(journal) || !journal_advance(journal, PHASE_PREPARING))
        return false;
    if (for_all(items, PARENTS_FIRST, open_folder, "open") &&
        for_all(items, PARENTS_FIRST, write_draft, "write") && flush(items) &&
        conflicts_check(journal) && journal_advance(journal, PHASE_REMOVING))
        return true;
    if (journal->phase == PHASE_PREPARING && for_all(items, CHILDREN_FIRST, undo, "tidy up"))
        fail_in("nothing was committed");
    return false;
}

static bool finish(Journal *journal, Items items)
{
    if (journal->phase == PHASE_REMOVING &&
        !(for_all(items, CHILDREN_FIRST, remove_old, "remove") && flush(items) &&
          journal_advance(journal, PHASE_PLACING)))
        return false;
    return for_all(items, PARENTS_FIRST, place_draft, "replace") &&
           for_all(items, CHILDREN_FIRST, close_folder, "set the mode of") && flush(items) &&
           journal_settle(journal, PHASE_COMMITTED);
}

/* A draft that is gone has been placed, unless something like `git clean` took it. */
static bool is_draft_lost(const Item *item)
{
    const Stamp *before = &item->change->before;
    Stamp draft, now;
    if (!item->is_renamed || !stamp_path(item->draft, &draft) || draft.mode ||
        !stamp_path(item->change->path, &now))
        return false;
    return item->journal->phase == PHASE_REMOVING || !now.mode ||
           (now.inode == before->inode && now.mode == before->mode &&
            now.mtime_ns == before->mtime_ns && now.size == before->size);
}

/* By way of a second name, because from now on a draft that exists is taken to be whole. */
static bool rewrite_draft(const Item *item, Items spares)
{
    AUTO_FD folder = open_parent_without_links(item->draft);
    const char *spare = path_name(spares.at->draft);
    if (folder < 0 || !tree_remove(folder, spare))
        return fail_errno("cannot write %s", item->change->path);
    return for_all(spares, PARENTS_FIRST, write_draft, "write") && flush(spares) &&
           (renameat(folder, spare, folder, path_name(item->draft)) == 0 ||
            fail_errno("cannot write %s", item->change->path));
}

static bool restore_lost_drafts(Journal *journal, Items items)
{
    Items spares = items_of(journal, "-again");
    for (size_t i = 0; spares.at && i < items.count; i++) {
        if (!is_draft_lost(&items.at[i]))
            continue;
        size_t end = i + 1;
        while (end < items.count &&
               path_within(items.at[end].change->path, items.at[i].change->path))
            end++;
        if (!rewrite_draft(&items.at[i], (Items){spares.at + i, end - i}))
            return false;
    }
    return true;
}

/* What was edited since a commit was interrupted is not overwritten by finishing it. */
static bool check_remaining(const Journal *journal, Items items)
{
    EACH (item, items) {
        Stamp draft = {0};
        bool is_pending = item->is_renamed
                              ? stamp_path(item->draft, &draft) && draft.mode
                              : journal->phase == PHASE_REMOVING && !item->change->after;
        if (is_pending && !conflicts_check_remaining(item->change))
            return false;
    }
    return true;
}

bool commit_apply(Journal *journal)
{
    const char *id = journal->job->id;
    Items items = items_of(journal, "");
    if (journal->phase == PHASE_COMMITTED || journal->phase == PHASE_EMPTY ||
        (journal->phase == PHASE_PLACING && !journal->workspace))
        return journal_settle(journal, PHASE_COMMITTED);
    if (journal->phase == PHASE_DISCARDED)
        return fail("the changes of job %s were discarded", id);
    if (!journal->workspace)
        return fail("job %s did not end in order, so its changes are incomplete; `cordon discard "
                    "%s` drops them",
                    id, id);
    if (!(journal->phase < PHASE_REMOVING
              ? prepare(journal, items)
              : restore_lost_drafts(journal, items) && check_remaining(journal, items)))
        return false;
    return finish(journal, items) ||
           fail_in("the commit is unfinished; `cordon commit %s` continues it", id);
}

bool commit_discard(Journal *journal)
{
    const char *id = journal->job->id;
    if (journal->phase == PHASE_COMMITTED)
        return fail("the changes of job %s were committed already", id);
    if (journal->phase == PHASE_REMOVING || journal->phase == PHASE_PLACING)
        return fail("job %s is half committed; `cordon commit %s` finishes it", id, id);
    return (journal->phase != PHASE_PREPARING ||
            for_all(items_of(journal, ""), CHILDREN_FIRST, undo, "tidy up")) &&
           journal_settle(journal, PHASE_DISCARDED);
}
