/* The plan where Landlock confines alone: rules on the host's own paths, and a scratch folder. */
#include "base/fd.h"
#include "base/tree.h"
#include "monitor/plan/planning.h"

static const char *scratch_name(void)
{
    const char *folders[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT(folders); i++)
        if (folders[i] && *folders[i] == '/' && S_ISDIR(resolve(folders[i]).type) &&
            access(folders[i], W_OK | X_OK) == 0)
            return path_join(resolve(folders[i]).real, text_format("cordon-%s", random_name(16)));
    return NULL;
}

static void allow_if_present(Sandbox *sandbox, const char *path, unsigned ops)
{
    Resolved found = resolve(path);
    if (found.type)
        PLAN(sandbox, STEP_RULE, found.real, .ops = ops);
}

/* In place of what system.c makes up. /dev/pts and /dev/shm hold other programs' data. */
static void allow_system(Sandbox *sandbox)
{
    static const char *const accounts[] = {"/etc/passwd", "/etc/group", "/etc/nsswitch.conf"};
    for (const char *const *device = plan_devices; *device; device++)
        allow_if_present(sandbox, *device, OP_READ | OP_EDIT);
    for (size_t i = 0; i < COUNT(accounts); i++)
        allow_if_present(sandbox, accounts[i], OP_READ);
    allow_if_present(sandbox, "/proc", OP_LIST | OP_READ);
    if (network_mode(sandbox->grant->granted.network) == NETWORK_HOST) {
        allow_if_present(sandbox, "/etc/hosts", OP_READ);
        allow_if_present(sandbox, "/etc/resolv.conf", OP_READ);
    }
}

/* Rules only add, so a folder that holds something hidden is granted entry by entry. */
static void allow_around_hidden(Sandbox *sandbox, const char *path, unsigned ops)
{
    Entries masks = sandbox->masks.rules;
    Strings names;
    if (rules_ops_at(masks, path) == MASK_HIDDEN)
        return;
    if (rules_ops_below(masks, path) != MASK_HIDDEN) {
        PLAN(sandbox, STEP_RULE, path, .ops = ops);
        return;
    }
    PLAN(sandbox, STEP_RULE, path, .ops = ops & OP_LIST);
    tree_names(AT_FDCWD, path, &names);
    EACH (name, names) {
        Resolved found = resolve(path_join(path, *name));
        if (found.type && !found.links.count)
            allow_around_hidden(sandbox, found.real, ops);
    }
}

bool plan_landlock_only(Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    const char *own = scratch_name();
    if (!own)
        return fail(
            "there is no folder for a private TMPDIR; set TMPDIR to one that you can write");
    sandbox->plan = (Plan){.own = own};
    Entries rules = plan_host_rules(sandbox);
    sandbox->plan.steps.count = 0; /* the links in / are the host's own here */
    sandbox->tmp = path_join(own, "tmp");
    sandbox->home = path_join(own, "home");
    PLAN(sandbox, STEP_FOLDER, sandbox->tmp, .ops = OPS_ALL);
    PLAN(sandbox, STEP_FOLDER, sandbox->home, .ops = OPS_ALL);
    plan_home_links(sandbox);
    allow_system(sandbox);
    PLAN(sandbox, STEP_RULE, "/", .ops = rules_ops_at(grant->view, "/") & OP_LIST);
    EACH (rule, rules)
        allow_around_hidden(sandbox, rule->text,
                            rule->ops & (path_within(rule->text, "/sys") ? OPS_READING : ~0U));
    return true;
}
