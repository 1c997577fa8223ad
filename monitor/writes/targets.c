#include "monitor/writes/targets.h"

#include <poll.h>

#include "base/fd.h"
#include "base/replace.h"
#include "policy/keys/lists.h"

enum { MARK_NS = 271828100, MOST_HELD = 64, MOST_WAITS = 1000, MOST_TRIES = 8 };

typedef struct Target {
    const char *path;
    Stamp as_made; /* has no mode if it is known only by its mark */
} Target;

bool target_is_placeholder(const Stamp *stamp)
{
    return stamp->mtime_ns == 1000000000 + MARK_NS &&
           (S_ISDIR(stamp->mode) || (S_ISREG(stamp->mode) && stamp->size == 0));
}

static void mark(int folder, const char *name)
{
    utimensat(folder, name, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {1, MARK_NS}},
              AT_SYMLINK_NOFOLLOW);
}

/* Each name has three bytes of its folder, on which runs say that they use it, that it is their
 * placeholder, or that they are removing it. A folder takes only shared locks, which are in no
 * program's way; flock would be. */
typedef enum { CLAIM_USING, CLAIM_PLACEHOLDER, CLAIM_REMOVING, CLAIMS } Claim;

static short lock_byte(int folder, int command, short type, const char *name, Claim claim)
{
    struct flock lock = {type, SEEK_SET, CLAIMS * (off_t)text_hash(name) + claim, 1};
    return fcntl(folder, command, &lock) == 0 ? lock.l_type : (short)F_UNLCK;
}

static bool is_claimed(int folder, const char *name, Claim claim)
{
    return lock_byte(folder, F_OFD_GETLK, F_WRLCK, name, claim) != F_UNLCK;
}

/* One that may not be listed cannot be locked either, but can still be written. */
static int open_folder(const char *path)
{
    int folder = open_without_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
    return folder >= 0 || errno != EACCES
               ? folder
               : open_without_links(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
}

/* Returns a descriptor of the folder that shares its locks with one that stays open. */
static int hold_folder(Targets *targets, const char *path)
{
    Stamp stamp;
    EACH (held, targets->held)
        if (text_equal(held->path, path) && stamp_at(held->folder, "", &stamp) && stamp.links)
            return fcntl(held->folder, F_DUPFD_CLOEXEC, 3);
    int folder = open_folder(path);
    if (folder >= 0 && targets->held.count < MOST_HELD)
        PUSH(targets->held, (HeldFolder){path, fcntl(folder, F_DUPFD_CLOEXEC, 3)});
    return folder;
}

bool target_is_another_runs(const char *path, const Stamp *stamp)
{
    AUTO_FD folder = target_is_placeholder(stamp) ? open_folder(path_parent(path)) : -1;
    return folder >= 0 && is_claimed(folder, path_name(path), CLAIM_PLACEHOLDER);
}

static bool make(int folder, const char *name, mode_t type, Stamp *stamp)
{
    if ((S_ISDIR(type) ? mkdirat(folder, name, 0777) : mknodat(folder, name, S_IFREG | 0666, 0)) <
        0)
        return errno == EEXIST;
    mark(folder, name);
    return stamp_at(folder, name, stamp);
}

static bool claim(Targets *targets, const char *path, mode_t type);

static bool claim_in_folder(Targets *targets, const char *path, mode_t type)
{
    const char *name = path_name(path);
    Stamp around, found, made = {0};
    if (!stamp_path(path_parent(path), &around))
        return false;
    bool is_in_placeholder = !around.mode || target_is_placeholder(&around);
    if (is_in_placeholder && !claim(targets, path_parent(path), S_IFDIR))
        return false;
    AUTO_FD folder = hold_folder(targets, path_parent(path));
    if (folder < 0)
        return false;
    lock_byte(folder, F_OFD_SETLK, F_RDLCK, name, CLAIM_USING);
    for (int waits = 0; waits < MOST_WAITS && is_claimed(folder, name, CLAIM_REMOVING); waits++)
        poll(NULL, 0, 1);
    if (!stamp_at(folder, name, &found))
        return false;
    /* A command can forge the mark, and must not get a file removed that way. */
    if (found.mode &&
        !(target_is_placeholder(&found) && is_claimed(folder, name, CLAIM_PLACEHOLDER)))
        return true;
    lock_byte(folder, F_OFD_SETLK, F_RDLCK, name, CLAIM_PLACEHOLDER);
    if (!found.mode && !make(folder, name, type, &made))
        return false;
    if (made.mode && is_in_placeholder)
        mark(folder, ".");
    PUSH(targets->placeholders, (Target){path, made});
    return true;
}

/* Makes `path` if it is missing, and keeps other runs from removing it. One of them may take a
 * folder away before it is claimed. */
static bool claim(Targets *targets, const char *path, mode_t type)
{
    for (int tries = 0; tries < MOST_TRIES; tries++)
        if (claim_in_folder(targets, path, type))
            return true;
        else if (errno != ENOENT)
            break;
    return false;
}

/* A folder that stays must not keep the mark. Returns false if another run is in the way. */
static bool remove_if_unused(const Target *target)
{
    const char *name = path_name(target->path);
    AUTO_FD folder = open_folder(path_parent(target->path));
    Stamp now, around;
    lock_byte(folder, F_OFD_SETLK, F_RDLCK, name, CLAIM_REMOVING);
    if (is_claimed(folder, name, CLAIM_USING))
        return false;
    if (!stamp_at(folder, "", &around) || !stamp_at(folder, name, &now) || !now.mode ||
        !(target_is_placeholder(&now) || stamp_same_contents(&target->as_made, &now)))
        return true;
    bool is_removed = S_ISDIR(now.mode) ? unlinkat(folder, name, AT_REMOVEDIR) == 0
                                        : file_remove(folder, name, &now);
    if (is_removed && target_is_placeholder(&around))
        mark(folder, ".");
    else if (!is_removed && target_is_placeholder(&now))
        utimensat(folder, name, NULL, AT_SYMLINK_NOFOLLOW);
    return true;
}

/* The locks of a cordon that was killed take a moment to go. */
static bool remove_abandoned(const void *paths)
{
    const Strings *missing = paths;
    bool is_done = true;
    for (size_t i = missing->count; i-- > 0;)
        is_done &= remove_if_unused(&(Target){missing->at[i]});
    return is_done;
}

static bool provide_for_kill(Entries rules, Cleanup *cleanup)
{
    Strings missing = {0};
    EACH (rule, rules)
        for (const char *path = rule->text; !rule->type && !may_exist(NULL, path);
             path = path_parent(path))
            PUSH(missing, path);
    paths_sort(&missing);
    return !missing.count || cleanup_start(cleanup, remove_abandoned, &missing) ||
           fail_in("cannot provide for removing the write target %s", missing.at[0]);
}

static bool names_a_file(const Entry *rule)
{
    const char *name = path_name(rule->text), *dot = strrchr(name, '.');
    return dot && dot != name && dot[1] && !text_ends(rule->spelled, "/");
}

static bool holds_another(Entries rules, const Entry *outer)
{
    EACH (rule, rules)
        if (path_within(path_parent(rule->text), outer->text))
            return true;
    return false;
}

/* The grant has no rule of its own for a target that lies in a wider one. */
static Entries with_inner_targets(const Grant *grant)
{
    Entries rules = list_concat(grant->granted.fs, (Entries){0});
    EACH (rule, grant->asked.fs) {
        const Entry *wider = rules_nearest(grant->granted.fs, rule->text);
        if (rule->ops & OP_CREATE && wider && wider->ops & OP_CREATE &&
            !text_equal(wider->text, rule->text) && !grant_guard_over(grant, rule->text))
            PUSH(rules, *rule);
    }
    return rules;
}

/* A target that was there a moment ago may have been another run's placeholder. */
static bool provide(const Grant *grant, Entries rules, const Entry *rule, Targets *targets)
{
    if (rule->type) {
        bool may_go = (S_ISDIR(rule->type) || S_ISREG(rule->type)) && rule->ops & OPS_WRITING &&
                      !path_within(grant->places.workspace, rule->text);
        return !may_go || claim(targets, rule->text, rule->type) || errno == ELOOP;
    }
    bool is_file = names_a_file(rule) && !holds_another(rules, rule);
    return globs_judge(&grant->globs, rule->text, !is_file, NULL) != VERDICT_FREE ||
           claim(targets, rule->text, is_file ? S_IFREG : S_IFDIR);
}

bool targets_create(const Grant *grant, Targets *targets)
{
    Entries rules = with_inner_targets(grant);
    if (!provide_for_kill(rules, &targets->cleanup))
        return false;
    EACH (rule, rules)
        if (!provide(grant, rules, rule, targets))
            return fail_errno("cannot create the write target %s", rule->text);
    return true;
}

static int compare_targets(const void *a, const void *b)
{
    return path_compare(((const Target *)a)->path, ((const Target *)b)->path);
}

void targets_remove_unused(Targets *targets)
{
    EACH (held, targets->held)
        fd_close(&held->folder);
    SORT(targets->placeholders, compare_targets);
    while (targets->placeholders.count > 0)
        remove_if_unused(&targets->placeholders.at[--targets->placeholders.count]);
    cleanup_dismiss(&targets->cleanup);
}
