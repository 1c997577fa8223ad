#include "launcher/workspace/targets.h"

#include <errno.h>
#include <sys/file.h>

#include "base/fd.h"
#include "policy/kinds.h"

static const struct timespec untouched[2] = {{.tv_nsec = UTIME_OMIT},
                                             {.tv_sec = TARGET_UNTOUCHED_SECONDS}};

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

static bool make(const char *path, bool is_file, Targets *made)
{
    AUTO_FD parent = open_parent_without_links(path);
    if (parent < 0 && errno == ENOENT && make(path_parent(path), false, made))
        parent = open_parent_without_links(path);
    const char *name = path_name(path);
    Target target = {.path = path};
    if (parent < 0 ||
        (is_file ? mknodat(parent, name, S_IFREG | 0666, 0) : mkdirat(parent, name, 0777)) < 0)
        return errno == EEXIST;
    if (is_file)
        utimensat(parent, name, untouched, AT_SYMLINK_NOFOLLOW);
    if (fstatat(parent, name, &target.as_made, AT_SYMLINK_NOFOLLOW) < 0) {
        int cause = errno;
        unlinkat(parent, name, is_file ? 0 : AT_REMOVEDIR);
        errno = cause;
        return false;
    }
    PUSH(made->made, target);
    return true;
}

/* Removing a folder would pull it from under another run that has since been granted it. Each run
 * holds a shared lock until it exits, and only one that is alone removes anything. */
static void hold(const Entry *rule, Targets *made)
{
    int fd = open_without_links(AT_FDCWD, rule->text, O_RDONLY | O_NONBLOCK | O_DIRECTORY, 0);
    struct stat info;
    bool is_empty = fd >= 0 && fstat(fd, &info) == 0 && info.st_nlink <= 2;
    if (is_empty && made->held.count < TARGETS_MAX_HELD && flock(fd, LOCK_SH | LOCK_NB) == 0)
        PUSH(made->held, fd);
    else
        fd_close(&fd);
}

/* The grant has no rule of its own for a target that lies in a wider one. */
static Entries with_inner_targets(const Grant *grant)
{
    Entries rules = list_concat(grant->granted.fs, (Entries){0});
    EACH (rule, grant->asked.fs) {
        const Entry *wider = rules_nearest(grant->granted.fs, rule->text);
        if (!rule->type && rule->ops & OP_CREATE && wider && wider->ops & OP_CREATE &&
            !text_equal(wider->text, rule->text) && !grant_guard_over(grant, rule->text))
            PUSH(rules, *rule);
    }
    return rules;
}

/* Returns false if a lock is in the way. An inode number of 0 stands for any. */
static bool remove_if_unused(const Target *target)
{
    AUTO_FD parent = open_parent_without_links(target->path);
    const char *name = path_name(target->path);
    AUTO_FD fd =
        parent < 0 ? -1 : openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat now;
    if (fd < 0 || fstat(fd, &now) < 0 ||
        (target->as_made.st_ino && now.st_ino != target->as_made.st_ino))
        return true;
    if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return false;
    if (S_ISDIR(now.st_mode))
        unlinkat(parent, name, AT_REMOVEDIR); /* fails unless it is empty */
    else if (now.st_size == 0 && now.st_mtime == target->as_made.st_mtime)
        unlinkat(parent, name, 0);
    return true;
}

/* The locks of a cordon that was killed take a moment to go. */
static bool remove_abandoned(const void *paths)
{
    const Strings *missing = paths;
    bool is_done = true;
    for (size_t i = missing->count; i-- > 0;)
        is_done &= remove_if_unused(
            &(Target){missing->at[i], .as_made.st_mtime = TARGET_UNTOUCHED_SECONDS});
    return is_done;
}

static bool provide_for_kill(Entries rules, Janitor *janitor)
{
    Strings missing = {0};
    EACH (rule, rules)
        for (const char *path = rule->text; !rule->type && !may_exist(path);
             path = path_parent(path))
            PUSH(missing, path);
    paths_sort(&missing);
    return !missing.count || janitor_start(janitor, remove_abandoned, &missing) ||
           fail_in("cannot provide for removing the write target %s", missing.at[0]);
}

bool targets_create(const Grant *grant, Targets *made)
{
    Entries rules = with_inner_targets(grant);
    if (!provide_for_kill(rules, &made->janitor))
        return false;
    EACH (rule, rules) {
        bool is_file = !rule->type && names_a_file(rule) && !holds_another(rules, rule);
        bool is_denied =
            !rule->type && globs_judge(&grant->globs, rule->text, !is_file, NULL) != VERDICT_FREE;
        if (!rule->type && !is_denied && !make(rule->text, is_file, made))
            return fail_errno("cannot create the write target %s", rule->text);
        if (rule->ops & OPS_WRITING && !text_equal(rule->text, grant->places.workspace))
            hold(rule, made);
    }
    return true;
}

void targets_remove_unused(Targets *made)
{
    EACH (fd, made->held)
        fd_close(fd);
    while (made->made.count > 0)
        remove_if_unused(&made->made.at[--made->made.count]);
    janitor_dismiss(&made->janitor);
}
