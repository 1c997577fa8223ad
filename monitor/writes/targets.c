#include "monitor/writes/targets.h"

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/writes/claims.h"
#include "policy/keys/lists.h"

enum { MOST_TRIES = 8 };

/* A new descriptor with this run's claims there, or -1 if it has none. */
static int held_folder(const Targets *targets, const char *path)
{
    uint32_t hash = text_hash(path);
    Stamp now;
    EACH (held, targets->held)
        if (held->hash == hash && text_equal(held->path, path) &&
            stamp_at(held->folder, "", &now) && now.links)
            return fcntl(held->folder, F_DUPFD_CLOEXEC, 0);
    return -1;
}

static bool claim(Targets *targets, const char *path, mode_t type);

/* As held_folder, but claims and holds it first if need be. */
static int hold_folder(Targets *targets, const char *path)
{
    int folder = held_folder(targets, path);
    if (folder >= 0 || !claim(targets, path, S_IFDIR) || (folder = claims_open(path)) < 0)
        return folder;
    AUTO_FD kept = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    if (kept >= 0 && fd_leaves_some_to_spare(kept))
        PUSH(targets->held, (HeldFolder){path, text_hash(path), fd_take(&kept)});
    else
        warning("too many folders have missing write targets to keep them all open, so another run "
                "may remove one; raise `ulimit -Hn`, or grant the folders");
    return folder;
}

/* Makes `path` if it is missing, and keeps other runs from removing it. One of them may take a
 * folder away before it is claimed. */
static bool claim(Targets *targets, const char *path, mode_t type)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (text_equal(path, "/") || is_no_placeholder(path))
            return true;
        AUTO_FD folder = hold_folder(targets, path_parent(path));
        Placeholder target = {path};
        bool is_there = folder >= 0 && placeholder_claim(folder, &target, type);
        if (target.as_made.mode)
            PUSH(targets->placeholders, target);
        if (is_there || errno != ENOENT)
            return is_there;
    }
    return false;
}

static Strings missing_paths(Entries rules)
{
    Strings missing = {0};
    EACH (rule, rules)
        for (const char *path = rule->text; !rule->type && !may_exist(NULL, path);
             path = path_parent(path))
            PUSH(missing, path);
    return missing;
}

static Strings placeholder_paths(const Targets *targets, bool only_marked)
{
    Strings paths = {0};
    EACH (target, targets->placeholders) {
        Stamp now;
        if (!only_marked || (stamp_path(target->path, &now) && is_marked_placeholder(&now)))
            PUSH(paths, target->path);
    }
    return paths;
}

static bool provide_for_kill(Targets *targets, CleanupPhase phase, Strings paths)
{
    paths_sort(&paths);
    return cleanup_tell(&targets->cleanup, phase, paths) ||
           fail_in("cannot provide for removing unused write targets");
}

static bool names_a_file(const Entry *rule)
{
    return rule->is_file || (path_has_extension(rule->text) && !text_ends(rule->spelled, "/"));
}

static bool holds_another(Entries rules, const Entry *outer)
{
    EACH (rule, rules)
        if (path_within(path_parent(rule->text), outer->text))
            return true;
    return false;
}

/* The grant has no rule of its own for a target that lies in a wider one. An argument there
 * is left for the command to make, since it may be a mistyped input. */
static Entries with_inner_targets(const Grant *grant)
{
    Entries rules = list_concat(grant->granted.fs, (Entries){0});
    EACH (rule, grant->asked.fs) {
        const Entry *wider = rules_nearest(grant->granted.fs, rule->text);
        if (rule->ops & OP_CREATE && !rule->is_argument && wider && wider->ops & OP_CREATE &&
            !text_equal(wider->text, rule->text) && !grant_guard_over(grant, rule->text))
            PUSH(rules, *rule);
    }
    return rules;
}

/* 0 for a name that a glob holds back. */
static mode_t type_to_make(const Grant *grant, Entries rules, const Entry *rule)
{
    bool is_file = names_a_file(rule) && !holds_another(rules, rule);
    if (globs_judge(&grant->globs, rule->text, !is_file, NULL) != VERDICT_FREE)
        return 0;
    return is_file ? S_IFREG : S_IFDIR;
}

/* A target that was there a moment ago may have been another run's placeholder. */
static bool provide(const Grant *grant, Entries rules, const Entry *rule, Targets *targets)
{
    if (rule->type) {
        bool may_go = (S_ISDIR(rule->type) || S_ISREG(rule->type)) && rule->ops & OPS_WRITING;
        return !may_go || claim(targets, rule->text, rule->type) || errno == ELOOP;
    }
    mode_t type = type_to_make(grant, rules, rule);
    return !type || claim(targets, rule->text, type);
}

static bool fail_to_create(const Entry *rule)
{
    return fail_errno("cannot create the write target %s", rule->text);
}

bool targets_check(const Grant *grant)
{
    Entries rules = with_inner_targets(grant);
    EACH (rule, rules) {
        const char *folder = rule->text;
        if (rule->type || !type_to_make(grant, rules, rule))
            continue;
        while (!may_exist(NULL, folder))
            folder = path_parent(folder);
        if (access(folder, W_OK | X_OK) < 0)
            return fail_to_create(rule);
    }
    return true;
}

/* A target that is also declared by name is promised to be there. */
static bool is_only_argument(const Grant *grant, const char *path)
{
    bool is_argument = false;
    EACH (rule, grant->asked.fs) {
        if (!rule->is_argument && rule->ops & OPS_WRITING && path_within(rule->text, path))
            return false;
        is_argument |= rule->is_argument && text_equal(rule->text, path);
    }
    return is_argument;
}

bool targets_create(const Grant *grant, Targets *targets)
{
    Entries rules = with_inner_targets(grant);
    if (!provide_for_kill(targets, CLEANUP_MAKING, missing_paths(rules)))
        return false;
    EACH (rule, rules)
        if (!provide(grant, rules, rule, targets))
            return fail_to_create(rule);
    EACH (placeholder, targets->placeholders)
        if (grant->asked.fs_args == FS_ARGS_WRITE && is_only_argument(grant, placeholder->path) &&
            !strings_have(targets->arguments, placeholder->path))
            PUSH(targets->arguments, placeholder->path);
    return provide_for_kill(targets, CLEANUP_RUNNING, placeholder_paths(targets, false));
}

static bool is_changed(const Changes *staged, const char *path)
{
    EACH (change, *staged)
        if (path_within(change->path, path))
            return true;
    return false;
}

void targets_warn_of_unused(const Targets *targets, const Grant *grant, const Changes *staged)
{
    bool has_unused = false;
    EACH (path, targets->arguments) {
        Stamp now;
        if (targets->were_hidden || !stamp_path(*path, &now) || !is_marked_placeholder(&now) ||
            is_changed(staged, *path))
            continue;
        has_unused = true;
        warning("%s did not exist, and the command saw an empty %s",
                places_shorten(&grant->places, *path),
                S_ISDIR(now.mode)
                    ? "folder; if a file is meant, create it first or grant its folder"
                    : "file");
    }
    if (has_unused)
        originals_keep_changed(targets->originals, grant, staged);
}

static int compare_targets(const void *a, const void *b)
{
    return path_compare(((const Placeholder *)a)->path, ((const Placeholder *)b)->path);
}

static void remove_if_unused(const Targets *targets, const Placeholder *target)
{
    const char *parent = path_parent(target->path);
    AUTO_FD folder = held_folder(targets, parent);
    if (folder < 0)
        folder = claims_open(parent);
    placeholder_remove_if_unused(folder, target);
}

void targets_remove_unused(Targets *targets)
{
    /* One that looked missing has lost its mark only if the command made it, empty or not. */
    EACH (target, targets->placeholders)
        if (targets->were_hidden && is_marked_placeholder(&target->as_made) &&
            strings_have(targets->arguments, target->path))
            target->as_made = (Stamp){0};
    SORT(targets->placeholders, compare_targets);
    if (targets->cleanup.pid)
        cleanup_tell(&targets->cleanup, CLEANUP_REMOVING, placeholder_paths(targets, true));
    while (targets->placeholders.count > 0)
        remove_if_unused(targets, &targets->placeholders.at[--targets->placeholders.count]);
    EACH (held, targets->held)
        fd_close(&held->folder);
    cleanup_dismiss(&targets->cleanup);
}
