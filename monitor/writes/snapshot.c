#include "monitor/writes/snapshot.h"

#include <limits.h>

#include "base/fd.h"
#include "base/tree.h"
#include "monitor/writes/targets.h"

/* Larger files count as modified whenever their change time moves. */
enum { LARGEST_HASHED = 64 << 20 };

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

static bool list_folder(const char *path, Strings *names)
{
    errno = ENAMETOOLONG;
    return strlen(path) < PATH_MAX - NAME_MAX - 1 && tree_names(AT_FDCWD, path, names) &&
           (!names->count || access(path, X_OK) == 0);
}

static void survey_path(const Snapshot *snapshot, const char *path, Survey *survey)
{
    const Guard *guard = grant_guard_over(snapshot->grant, path);
    Seen seen = {.path = path};
    Strings names = {0};
    if ((guard && guard->is_hidden) || strings_have(snapshot->ignored, path) ||
        text_equal(path, "/proc") || !stamp_path(path, &seen.stamp) || !seen.stamp.mode)
        return;
    if (S_ISDIR(seen.stamp.mode) && !list_folder(path, &names)) {
        if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
            return; /* it has just been taken away */
        seen.is_closed = true;
    }
    if (!target_is_another_runs(path, &seen.stamp))
        PUSH(*survey, seen);
    for (size_t i = 0; !seen.is_closed && i < names.count; i++)
        survey_path(snapshot, path_join(path, names.at[i]), survey);
}

/* An unconfined command can write anywhere; its workspace is what is looked at. */
static Survey survey_all(const Snapshot *snapshot)
{
    const Grant *grant = snapshot->grant;
    const char *done = NULL;
    Survey survey = {0};
    if (!grant->confined) {
        survey_path(snapshot, grant->places.workspace, &survey);
        return survey;
    }
    EACH (rule, grant->granted.fs)
        if (rule->ops & OPS_WRITING && !(done && path_within(rule->text, done)))
            survey_path(snapshot, done = rule->text, &survey);
    return survey;
}

void snapshot_take(Snapshot *snapshot, const Grant *grant, Strings ignored)
{
    *snapshot = (Snapshot){
        grant, ignored, {strtoull(random_name(16), NULL, 16), strtoull(random_name(16), NULL, 16)}};
    snapshot->before = survey_all(snapshot);
    stamp_await(stamp_now()); /* so that any later change gets a later time */
    EACH (seen, snapshot->before) {
        Stamp now;
        seen->hash = hash_contents(snapshot, seen);
        /* Otherwise the hash may be of what came after the stamp, and hide the difference. */
        if (seen->hash && !(stamp_path(seen->path, &now) && stamp_untouched(&seen->stamp, &now)))
            seen->hash = 0;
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

Changes snapshot_compare(const Snapshot *snapshot)
{
    Survey before = snapshot->before, after = survey_all(snapshot);
    Changes changes = {0};
    const char *unknown = NULL;
    for (size_t b = 0, a = 0; b < before.count || a < after.count;) {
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
            say("changes inside %s are not known, because it cannot be listed", unknown = path);
    }
    return changes;
}
