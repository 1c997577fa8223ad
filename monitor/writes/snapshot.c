#include "monitor/writes/snapshot.h"

#include <limits.h>

#include "base/fd.h"
#include "base/interrupt.h"
#include "base/warning.h"
#include "monitor/writes/change_limit.h"
#include "monitor/writes/placeholder.h"
#include "policy/paths/stall.h"

/* Larger files count as modified whenever their change time moves. */
enum { LARGEST_HASHED = 64 << 20 };
/* The tree that a run starts from may be this many times the limit on its changes. */
enum { BEFORE_FACTOR = 4 };

typedef __typeof__(((Snapshot *)0)->before) Survey;

static uint64_t mix(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The key is random and never reaches the command, which therefore cannot aim for a collision. */
static uint64_t hash_contents(const Snapshot *snapshot, const Seen *seen)
{
    static uint64_t words[8192 + 2];
    bool is_link = S_ISLNK(seen->stamp.mode);
    if (!is_link && (!S_ISREG(seen->stamp.mode) || seen->stamp.size > LARGEST_HASHED))
        return 0;
    AUTO_FD file = open_without_links(AT_FDCWD, seen->path,
                                      is_link ? O_PATH | O_NOFOLLOW : O_RDONLY | O_NONBLOCK, 0);
    uint64_t hash = snapshot->key[0];
    for (int64_t left = seen->stamp.size; file >= 0 && left > 0;) {
        interrupt_poll();
        size_t room = sizeof words - 2 * sizeof *words;
        ssize_t length =
            is_link ? readlinkat(file, "", (char *)words, room) : read(file, words, room);
        if (length <= 0)
            return 0;
        memset((char *)words + length, 0, 2 * sizeof *words);
        for (size_t i = 0; i * sizeof *words < (size_t)length; i += 2)
            hash = mix(words[i] ^ snapshot->key[1], words[i + 1] ^ hash);
        left -= length;
    }
    return file < 0 ? 0 : hash | 1;
}

static bool list_folder(const char *path, TreeBudget *budget, Strings *names)
{
    size_t length = strlen(path);
    errno = ENAMETOOLONG;
    if (length >= PATH_MAX - NAME_MAX - 1 ||
        !tree_names_within(AT_FDCWD, path, length, *budget, names) ||
        (names->count && access(path, X_OK) < 0))
        return false;
    EACH (name, *names)
        tree_budget_spend(budget, length + 1 + strlen(*name));
    return true;
}

static void survey_path(const Snapshot *snapshot, const char *path, TreeBudget *budget,
                        Survey *survey)
{
    interrupt_poll();
    const Guard *guard = grant_guard_over(snapshot->grant, path);
    if ((guard && guard->is_hidden) || strings_have(snapshot->ignored, path) ||
        text_equal(path, "/proc"))
        return;
    if (path_is_stalled_mount(path)) {
        warning("changes inside %s are not known, because its mount does not answer", path);
        return;
    }
    const void *mark = arena_mark();
    Seen seen = {.path = path};
    Strings names = {0};
    bool is_there = stamp_path(path, &seen.stamp) && seen.stamp.mode;
    bool is_recorded = is_there && !is_live_placeholder(path, &seen.stamp);
    arena_release(mark);
    if (is_there && S_ISDIR(seen.stamp.mode) && !list_folder(path, budget, &names)) {
        is_recorded &= errno != ENOENT && errno != ENOTDIR && errno != ELOOP; /* just taken away */
        seen.is_closed = true;
        seen.is_too_large = errno == E2BIG;
        arena_release(mark);
    }
    if (is_recorded)
        PUSH(*survey, seen);
    for (size_t i = 0; !seen.is_closed && i < names.count; i++)
        survey_path(snapshot, path_join(path, names.at[i]), budget, survey);
}

/* An unconfined command can write anywhere; its workspace is what is looked at. */
static Survey survey_all(const Snapshot *snapshot, TreeBudget *budget)
{
    const Grant *grant = snapshot->grant;
    const char *done = NULL;
    Survey survey = {0};
    if (!grant->confined) {
        survey_path(snapshot, grant->places.workspace, budget, &survey);
        return survey;
    }
    EACH (rule, grant->granted.fs)
        if (rule->ops & OPS_WRITING && !(done && path_within(rule->text, done)))
            survey_path(snapshot, done = rule->text, budget, &survey);
    return survey;
}

void snapshot_take(Snapshot *snapshot, const Grant *grant, Strings ignored)
{
    *snapshot = (Snapshot){
        grant, ignored, {strtoull(random_name(16), NULL, 16), strtoull(random_name(16), NULL, 16)}};
    TreeBudget whole = {(size_t)BEFORE_FACTOR * CHANGES_MAX_PATHS,
                        (size_t)BEFORE_FACTOR * CHANGES_MAX_BYTES},
               left = whole;
    snapshot->before = survey_all(snapshot, &left);
    snapshot->budget_after = (TreeBudget){whole.paths - left.paths + CHANGES_MAX_PATHS,
                                          whole.bytes - left.bytes + CHANGES_MAX_BYTES};
    stamp_await(stamp_now()); /* so that any later change gets a later time */
    EACH (seen, snapshot->before) {
        interrupt_poll();
        const void *mark = arena_mark();
        Stamp now;
        seen->hash = hash_contents(snapshot, seen);
        /* Otherwise the hash may be of what came after the stamp, and hide the difference. */
        if (seen->hash && !(stamp_path(seen->path, &now) && stamp_untouched(&seen->stamp, &now)))
            seen->hash = 0;
        arena_release(mark);
    }
}

static bool differs(const Snapshot *snapshot, const Seen *before, const Seen *after)
{
    const Stamp *older = &before->stamp, *newer = &after->stamp;
    if (older->mode != newer->mode)
        return true;
    if (older->inode == newer->inode && older->ctime_ns == newer->ctime_ns)
        return false;
    if (!S_ISREG(older->mode) && !S_ISLNK(older->mode))
        return false;
    return older->size != newer->size || !before->hash ||
           before->hash != hash_contents(snapshot, after);
}

static void report_unknown(const char *path, const Seen *older, const Seen *newer)
{
    int factor = older && older->is_too_large ? BEFORE_FACTOR : newer && newer->is_too_large;
    /* The same words each time, so that it is said once. */
    if (factor)
        warning("the list of changes is incomplete: %s more than the limit of %d paths, or of %d "
                "MiB of paths",
                factor == 1 ? "the run added" : "the writable folders hold",
                factor * CHANGES_MAX_PATHS, factor * (CHANGES_MAX_BYTES >> 20));
    else
        say("changes inside %s are not known, because it cannot be listed", path);
}

Changes snapshot_compare(const Snapshot *snapshot)
{
    TreeBudget budget = snapshot->budget_after;
    Survey before = snapshot->before, after = survey_all(snapshot, &budget);
    Changes changes = {0};
    const char *unknown = NULL;
    for (size_t b = 0, a = 0; b < before.count || a < after.count;) {
        interrupt_poll();
        int order = b == before.count  ? 1
                    : a == after.count ? -1
                                       : path_compare(before.at[b].path, after.at[a].path);
        const Seen *older = order <= 0 ? &before.at[b++] : NULL,
                   *newer = order >= 0 ? &after.at[a++] : NULL;
        const char *path = order <= 0 ? before.at[b - 1].path : after.at[a - 1].path;
        if (unknown && path_within(path, unknown))
            continue;
        if (!older || !newer || differs(snapshot, older, newer))
            PUSH(changes,
                 (Change){path, older ? older->stamp : (Stamp){0}, newer ? newer->stamp.mode : 0});
        if ((older && older->is_closed) || (newer && newer->is_closed))
            report_unknown(unknown = path, older, newer);
    }
    return changes;
}
