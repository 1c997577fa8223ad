#include "monitor/plan/root.h"

#include "monitor/plan/etc.h"
#include "monitor/plan/git_config.h"
#include "monitor/plan/home.h"
#include "monitor/plan/image.h"
#include "monitor/plan/modes.h"
#include "monitor/plan/paths.h"
#include "monitor/plan/system.h"
#include "monitor/plan/trust.h"
#include "policy/grant/view.h"

enum { SKELETON_SIZE = 16 << 20 };

/* Writable folders of the sandbox's own, below which the host's paths may also have to appear. */
static const char *const private_folders[] = {"/tmp", "/dev/shm"};

/* For /tmp/a/b, /tmp/a. NULL for a path that is not below a private folder. */
static const char *private_branch(const Sandbox *sandbox, const char *path)
{
    for (size_t i = 0; i < COUNT(private_folders); i++) {
        const char *folder = private_folders[i];
        if (!path_within(path, folder) || text_equal(path, folder) ||
            plan_ops_by_name(sandbox, folder))
            continue;
        const char *below = path + strlen(folder) + 1;
        return text_copy(path, (size_t)(strchrnul(below, '/') - path));
    }
    return NULL;
}

/* For a link directly in a private folder. That folder has the same last name in `own`. */
static void note_private_link(Sandbox *sandbox, const char *path, const char *target,
                              const char *real)
{
    const char *name = path_join(path_name(path_parent(path)), path_name(path));
    PUSH(sandbox->scratch_links, (ScratchLink){name, path, target, real});
}

/* A write beside the granted paths must fail, not vanish in the private folder. */
static void plan_skeleton(Sandbox *sandbox, const char *branch, Strings *skeletons)
{
    PLAN(sandbox, STEP_TMPFS, branch, .size = SKELETON_SIZE);
    PUSH(*skeletons, branch);
}

/* Landlock's rule on a private folder is inherited by all below it. A branch that needs Landlock
 * to tell its operations apart is therefore mounted elsewhere, and a link takes its place. */
static void plan_branch(Sandbox *sandbox, const char *branch, Entries rules, Strings *skeletons)
{
    const char *place = branch;
    EACH (rule, rules)
        if (!ops_fit_mounts(rule) && !S_ISSOCK(rule->type))
            place = text_format("%s/host%s", sandbox->spec.scratch, branch);
    if (place != branch) {
        PLAN(sandbox, STEP_LINK, branch, place);
        note_private_link(sandbox, branch, place, branch);
        if (path_within(sandbox->spec.cwd, branch))
            PLAN(sandbox, STEP_FOLDER, path_join(place, path_relative(sandbox->spec.cwd, branch)));
    } else if (!rules_ops_at(rules, branch)) {
        plan_skeleton(sandbox, branch, skeletons);
    }
    plan_paths(sandbox, rules, branch, place);
}

static void plan_host(Sandbox *sandbox, Entries rules, Strings *skeletons)
{
    Entries open = {0};
    const char *cwd_branch = private_branch(sandbox, sandbox->spec.cwd);
    for (size_t i = 0; i < rules.count;) {
        const char *branch = private_branch(sandbox, rules.at[i].text);
        Entries group = {0};
        while (branch && i < rules.count && path_within(rules.at[i].text, branch))
            PUSH(group, rules.at[i++]);
        if (!branch)
            PUSH(open, rules.at[i++]);
        else
            plan_branch(sandbox, branch, group, skeletons);
        if (branch && cwd_branch && text_equal(branch, cwd_branch))
            cwd_branch = NULL;
    }
    if (cwd_branch)
        plan_branch(sandbox, cwd_branch, (Entries){0}, skeletons);
    plan_paths(sandbox, open, "/", "/");
}

/* With workspace_at, the workspace's rules move there and the others stay. */
static bool plan_rules(Sandbox *sandbox, Strings *skeletons)
{
    const Grant *grant = sandbox->grant;
    const char *workspace = grant->places.workspace, *moved_to = grant_inside(grant, workspace);
    Entries rules = plan_host_rules(sandbox), staying = {0}, moving = {0};
    if (text_equal(moved_to, workspace)) {
        plan_host(sandbox, rules, skeletons);
        return true;
    }
    PUSH(moving,
         (Entry){.text = workspace, .type = S_IFDIR, .ops = rules_ops_at(grant->view, workspace)});
    EACH (rule, rules) {
        if (path_within(rule->text, workspace))
            PUSH(moving, *rule);
        else if (path_within(rule->text, moved_to) || path_within(moved_to, rule->text))
            return fail("workspace_at: %s collides with %s, which the command also sees; choose "
                        "another place",
                        moved_to, rule->text);
        else
            PUSH(staying, *rule);
    }
    plan_host(sandbox, staying, skeletons);
    plan_paths(sandbox, rules_normalise(moving), workspace, moved_to);
    return true;
}

static bool has_step_at(const Sandbox *sandbox, const char *target)
{
    EACH (step, sandbox->spec.steps)
        if (text_equal(step->target, target))
            return true;
    return false;
}

/* A granted path is also reachable as it was spelled. */
static void plan_spellings(Sandbox *sandbox, Strings *skeletons)
{
    const Grant *grant = sandbox->grant;
    EACH (link, grant->links) {
        if (!view_leads_to(grant, link))
            continue;
        const char *place = grant_inside(grant, link->path);
        const char *branch = private_branch(sandbox, place);
        if (branch && !has_step_at(sandbox, branch)) {
            if (text_equal(branch, place))
                note_private_link(sandbox, place, link->target, resolve(link->path).real);
            else
                plan_skeleton(sandbox, branch, skeletons);
        }
        PLAN(sandbox, STEP_LINK, place, link->target);
        if (branch) /* plan_branch may have moved it */
            PLAN(sandbox, STEP_LINK, text_format("%s/host%s", sandbox->spec.scratch, place),
                 link->target);
    }
}

/* A rule on / is inherited everywhere, so it is left out if some folder may not be listed. */
static void plan_listing(Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    bool all_listable = true;
    EACH (rule, grant->view)
        all_listable &= rule->ops & OP_LIST || (rule->type && !S_ISDIR(rule->type));
    if (all_listable)
        PLAN(sandbox, STEP_RULE, "/", .ops = OP_LIST);
}

static bool may_be_read_whole(const MountStep *step)
{
    if (step->kind == STEP_BIND && !text_equal(step->target, "/etc"))
        return (step->ops & OPS_READING) == OPS_READING;
    return step->kind == STEP_FILE || step->kind == STEP_LINK || step->kind == STEP_MODE;
}

/* The sandbox's own /etc holds dozens of mounts. If all may be read, one rule does for them. */
static void share_rule_in_etc(Sandbox *sandbox)
{
    bool is_shared = false;
    EACH (step, sandbox->spec.steps)
        if (path_within(step->target, "/etc") && !may_be_read_whole(step))
            return;
    EACH (step, sandbox->spec.steps) {
        if (path_within(step->target, "/etc") && step->ops == OPS_READING) {
            step->ops = 0;
            is_shared = true;
        }
    }
    if (is_shared)
        PLAN(sandbox, STEP_RULE, "/etc", .ops = OPS_READING);
}

static const char *unused_name(const Grant *grant)
{
    const char *name = "/.sandbox";
    while (path_within(grant->places.cwd, name) || rules_ops_below(grant->view, name) ||
           rules_ops_at(grant->view, name) != rules_ops_at(grant->view, "/"))
        name = text_format("%s_", name);
    return name;
}

bool plan_root(Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    Strings skeletons = {0};
    sandbox->spec.scratch = unused_name(grant);
    sandbox->spec.cwd = grant_inside(grant, grant->places.cwd);
    PLAN(sandbox, STEP_TMPFS, "/", .size = SKELETON_SIZE);
    PUSH(skeletons, "/");
    plan_proc(sandbox);
    plan_dev(sandbox);
    plan_scratch(sandbox);
    if (!plan_image(sandbox) || !plan_rules(sandbox, &skeletons))
        return false;
    plan_home_links(sandbox);
    plan_etc(sandbox);
    plan_trust(sandbox);
    plan_git_config(sandbox);
    plan_spellings(sandbox, &skeletons);
    PLAN(sandbox, STEP_FOLDER, sandbox->spec.cwd);
    if (grant->wrappers && !grant->is_bare && !grant_shows(grant, grant->call.cwd))
        PLAN(sandbox, STEP_FOLDER, grant_inside(grant, grant->call.cwd)); /* for `cd DIR &&` */
    plan_modes(sandbox);
    plan_listing(sandbox);
    share_rule_in_etc(sandbox);
    EACH (skeleton, skeletons)
        PLAN(sandbox, STEP_SEAL, *skeleton);
    return true;
}
