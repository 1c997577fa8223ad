#include "monitor/writes/targets.h"

#include <poll.h>

#include "base/fd.h"
#include "base/warning.h"
#include "policy/keys/lists.h"

enum { MOST_HELD = 64, MOST_WAITS = 1000, MOST_TRIES = 8 };
/* The kernel walks all of a folder's locks for each new one, so later names get one only at need.
 */
enum { FREELY_CLAIMED = 64 };

/* The descriptor stays open, and so keeps its claims. Folders beyond MOST_HELD share one place. */
static int hold_folder(Targets *targets, const char *path, Stamp *stamp)
{
    EACH (held, targets->held)
        if (text_equal(held->path, path) && stamp_at(held->folder, "", stamp) && stamp->links)
            return held->folder;
    AUTO_FD folder = claims_open(path);
    if (folder < 0 || !stamp_at(folder, "", stamp))
        return -1;
    if (targets->held.count > MOST_HELD)
        fd_close(&targets->held.at[--targets->held.count].folder);
    PUSH(targets->held, (HeldFolder){path, folder});
    return fd_take(&folder);
}

static bool make(int folder, const char *name, mode_t type, Stamp *stamp)
{
    if ((S_ISDIR(type) ? mkdirat(folder, name, 0777) : mknodat(folder, name, S_IFREG | 0666, 0)) <
        0)
        return errno == EEXIST;
    placeholder_mark(folder, name);
    if (stamp_at(folder, name, stamp))
        return true;
    int cause = errno;
    unlinkat(folder, name, S_ISDIR(type) ? AT_REMOVEDIR : 0);
    return errno = cause, false;
}

static bool claim(Targets *targets, const char *path, mode_t type);

static bool claim_in_folder(Targets *targets, const char *path, mode_t type)
{
    const char *name = path_name(path), *parent = path_parent(path);
    Stamp around, found, made = {0};
    int folder = hold_folder(targets, parent, &around);
    bool is_in_placeholder = folder < 0 ? errno == ENOENT : is_marked_placeholder(&around);
    if (is_in_placeholder)
        folder = claim(targets, parent, S_IFDIR) ? hold_folder(targets, parent, &around) : -1;
    if (folder < 0)
        return false;
    if (targets->claims >= FREELY_CLAIMED && is_no_placeholder(folder, name))
        return true;
    targets->claims++;
    name_claim(folder, name, CLAIM_USING);
    for (int waits = 0; waits < MOST_WAITS && name_is_claimed(folder, name, CLAIM_REMOVING);
         waits++)
        poll(NULL, 0, 1);
    if (!stamp_at(folder, name, &found))
        return false;
    /* A command can forge the mark, and must not get a file removed that way. */
    if (found.mode &&
        !(is_marked_placeholder(&found) && name_is_claimed(folder, name, CLAIM_PLACEHOLDER)))
        return true;
    folder_claim(folder);
    name_claim(folder, name, CLAIM_PLACEHOLDER);
    if (!found.mode && !make(folder, name, type, &made))
        return false;
    if (made.mode && is_in_placeholder)
        placeholder_mark(folder, ".");
    PUSH(targets->placeholders, (Placeholder){path, made});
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

static bool provide_for_kill(Entries rules, Cleanup *cleanup)
{
    Strings missing = {0};
    EACH (rule, rules)
        for (const char *path = rule->text; !rule->type && !may_exist(NULL, path);
             path = path_parent(path))
            PUSH(missing, path);
    paths_sort(&missing);
    return !missing.count || cleanup_start(cleanup, missing) ||
           fail_in("cannot provide for removing the write target %s", missing.at[0]);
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
        bool may_go = (S_ISDIR(rule->type) || S_ISREG(rule->type)) && rule->ops & OPS_WRITING &&
                      !path_within(grant->places.workspace, rule->text);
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
    if (!provide_for_kill(rules, &targets->cleanup))
        return false;
    EACH (rule, rules)
        if (!provide(grant, rules, rule, targets))
            return fail_to_create(rule);
    cleanup_tell_marked(&targets->cleanup);
    EACH (placeholder, targets->placeholders)
        if (grant->asked.fs_args == FS_ARGS_WRITE && is_only_argument(grant, placeholder->path) &&
            !strings_have(targets->arguments, placeholder->path))
            PUSH(targets->arguments, placeholder->path);
    return true;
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

static Strings still_marked(const Targets *targets)
{
    Strings paths = {0};
    EACH (target, targets->placeholders) {
        Stamp now;
        if (stamp_path(target->path, &now) && is_marked_placeholder(&now))
            PUSH(paths, target->path);
    }
    return paths;
}

void targets_remove_unused(Targets *targets)
{
    for (size_t i = 0; targets->placeholders.count && i < targets->held.count; i++)
        names_release(targets->held.at[i].folder);
    /* One that looked missing has lost its mark only if the command made it, empty or not. */
    EACH (target, targets->placeholders)
        if (targets->were_hidden && is_marked_placeholder(&target->as_made) &&
            strings_have(targets->arguments, target->path))
            target->as_made = (Stamp){0};
    SORT(targets->placeholders, compare_targets);
    cleanup_tell_unused(&targets->cleanup, still_marked(targets));
    while (targets->placeholders.count > 0)
        placeholder_remove_if_unused(&targets->placeholders.at[--targets->placeholders.count]);
    EACH (held, targets->held)
        fd_close(&held->folder);
    cleanup_dismiss(&targets->cleanup);
}
