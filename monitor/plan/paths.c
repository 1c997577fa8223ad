#include "monitor/plan/paths.h"

#include <dirent.h>

#include "base/warning.h"
#include "policy/keys/lists.h"
#include "policy/paths/stall.h"

typedef struct {
    Sandbox *sandbox;
    const char *from, *to;
    VEC(MountStep) above; /* the mounts that the current path lies in, outermost first */
} Planner;

bool ops_fit_mounts(const Entry *rule)
{
    unsigned ops = rule->ops;
    if (rule->type && !S_ISDIR(rule->type))
        return ops & OP_READ && (!(ops & OPS_WRITING) || ops & OP_EDIT);
    ops &= ~(unsigned)OP_EXECUTE;
    return ops == (OP_LIST | OP_READ) || ops == (OP_LIST | OP_READ | OPS_WRITING);
}

static bool is_sandboxes_own(const Sandbox *sandbox, const char *path)
{
    return text_equal(path, "/proc") || text_equal(path, "/dev") || text_equal(path, "/tmp") ||
           text_equal(path, sandbox->spec.scratch);
}

/* The root is always the sandbox's own, so a rule on / becomes one for each thing in it. */
static void add_root_entries(Sandbox *sandbox, const Entry *root, Entries *rules)
{
    DIR *folder = opendir("/");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *path = path_normalise(entry->d_name);
        if (text_equal(path, "/") || is_sandboxes_own(sandbox, path))
            continue;
        if (!path_answers(path)) {
            warning("%s is left out, because its mount does not answer", path);
            continue;
        }
        Resolved found = resolve(path);
        if (found.links.count)
            PLAN(sandbox, STEP_LINK, path, found.links.at->target);
        else if (found.type)
            PUSH(*rules, (Entry){.text = path, .ops = root->ops, .type = found.type});
    }
    if (folder)
        closedir(folder);
}

static void add_if_granted(const Grant *grant, const char *path, mode_t type, Entries *rules)
{
    if (type && (path_within(path, "/tmp") || path_within(path_parent(path), "/dev")) &&
        !path_within(path, "/dev/pts"))
        PUSH(*rules, (Entry){.text = path, .ops = rules_ops_at(grant->view, path), .type = type});
}

/* A rule on / or /dev swallows those below it, but does not reach into the sandbox's own /tmp and
 * /dev. What was named there is brought back. */
static Entries named_in_own_folders(const Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    const char *needed[] = {grant->places.workspace, grant->skill.folder,
                            sandbox->needs.program.real};
    Entries rules = {0}, named = list_concat(grant->asked.fs, grant->allowed.base_read);
    if (!rules_ops_at(grant->view, "/dev"))
        return rules;
    for (size_t i = 0; i < COUNT(needed); i++)
        if (needed[i])
            PUSH(named, (Entry){.text = needed[i]});
    EACH (entry, named)
        add_if_granted(grant, entry->text, resolve(entry->text).type, &rules);
    return rules_normalise(rules);
}

unsigned plan_ops_by_name(const Sandbox *sandbox, const char *folder)
{
    const Entry *granted = rules_nearest(sandbox->grant->view, folder);
    return granted && text_equal(granted->text, folder)
               ? granted->ops
               : rules_ops_at(named_in_own_folders(sandbox), folder);
}

bool plan_hides(const Grant *grant, const char *path)
{
    const Entry *rule = rules_nearest(grant->view, path);
    return rule && path_within("/dev", rule->text) &&
           (path_within(path, "/tmp") || path_within(path, "/dev")) &&
           !rules_ops_at(named_in_own_folders(&(Sandbox){.grant = grant}), path);
}

Entries plan_host_rules(Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    Entries rules = named_in_own_folders(sandbox);
    EACH (rule, grant->view) {
        if (text_equal(rule->text, "/"))
            add_root_entries(sandbox, rule, &rules);
        else if (!text_equal(rule->text, "/dev"))
            PUSH(rules, *rule);
    }
    EACH (socket, grant->granted.unix_sockets)
        PUSH(rules, (Entry){.text = socket->text, .ops = OP_CONNECT, .type = S_IFSOCK});
    return rules_normalise(rules);
}

static const char *target_of(const Planner *planner, const char *path)
{
    return text_equal(planner->from, planner->to)
               ? path
               : path_join(planner->to, path_relative(path, planner->from));
}

static unsigned attributes_for(const Entry *rule, unsigned mask)
{
    bool is_device = S_ISCHR(rule->type) || S_ISBLK(rule->type);
    /* A device is written whatever the mount says; read-only keeps its mode from being changed. */
    bool is_writable = rule->ops & OPS_WRITING && !mask && !is_device && !S_ISSOCK(rule->type) &&
                       !path_within(rule->text, "/sys");
    return (is_device ? 0U : MOUNT_ATTR_NODEV) | (is_writable ? 0U : MOUNT_ATTR_RDONLY) |
           (rule->ops & OP_EXECUTE ? 0U : MOUNT_ATTR_NOEXEC);
}

/* A name cannot be moved or removed while it is a mount point anywhere in the namespace. Pins go
 * on a first copy of the tree that a second one hides, so renames across them still work. */
static void plan_pins(Planner *planner, const MountStep *bind)
{
    Sandbox *sandbox = planner->sandbox;
    bool has_copy = false;
    for (size_t i = sandbox->needs.masks.pins.count; i-- > 0;) {
        const char *pin = sandbox->needs.masks.pins.at[i];
        if (!path_within(pin, bind->source) || text_equal(pin, bind->source))
            continue;
        if (!has_copy)
            PLAN(sandbox, STEP_BIND, bind->target, bind->source, ATTRIBUTES_INERT);
        has_copy = true;
        PLAN(sandbox, STEP_MASK, target_of(planner, pin));
    }
    sandbox->has_pins |= has_copy;
}

/* Returns the mount that `path` lies in, or NULL. */
static const MountStep *enter(Planner *planner, const char *path)
{
    while (planner->above.count &&
           !path_within(path, planner->above.at[planner->above.count - 1].source))
        planner->above.count--;
    return planner->above.count ? &planner->above.at[planner->above.count - 1] : NULL;
}

static bool is_in_writable(const Planner *planner)
{
    EACH (mount, planner->above)
        if (!(mount->attributes & MOUNT_ATTR_RDONLY))
            return true;
    return false;
}

/* Under staging, no writable mount may show the host's own files. */
static void stage(const Planner *planner, const Entry *rule, MountStep *step)
{
    Strings layers = planner->sandbox->needs.layers;
    if (is_in_writable(planner)) {
        step->kind = STEP_REBIND;
        step->source = step->target;
        return;
    }
    while (step->layer < layers.count && !text_equal(layers.at[step->layer], rule->text))
        step->layer++;
    if (step->layer == layers.count) {
        step->attributes |= MOUNT_ATTR_RDONLY;
        return;
    }
    step->kind = STEP_OVERLAY;
    if (rules_ops_below(planner->sandbox->grant->view, rule->text) & OP_EXECUTE)
        step->attributes &= ~(unsigned)MOUNT_ATTR_NOEXEC; /* Landlock holds the rest of it */
}

static void plan_mount(Planner *planner, const Entry *rule, MountStep step)
{
    Sandbox *sandbox = planner->sandbox;
    bool is_writable = !(step.attributes & MOUNT_ATTR_RDONLY);
    if (is_writable && sandbox->needs.is_staged)
        stage(planner, rule, &step);
    else if (is_writable && !is_in_writable(planner))
        plan_pins(planner, &step);
    PUSH(sandbox->spec.steps, step);
    step.source = rule->text;
    PUSH(planner->above, step);
}

static void plan_path(Planner *planner, const Entry *rule, bool is_rule)
{
    Sandbox *sandbox = planner->sandbox;
    unsigned mask = rules_ops_at(sandbox->needs.masks.rules, rule->text);
    const MountStep *parent = enter(planner, rule->text);
    MountStep step = {STEP_BIND, target_of(planner, rule->text), rule->text,
                      attributes_for(rule, mask), .ops = is_rule ? rule->ops : 0};
    sandbox->has_pins |= mask && is_in_writable(planner) && !sandbox->needs.is_staged;
    if (mask == MASK_HIDDEN) {
        if (parent && !is_rule)
            PLAN(sandbox, STEP_MASK, step.target);
    } else if (parent && parent->attributes == step.attributes) {
        /* No mount is needed, and one would make renames across it fail. */
        if (is_rule)
            PLAN(sandbox, STEP_RULE, step.target, .ops = step.ops);
    } else if (parent || is_rule) {
        plan_mount(planner, rule, step);
    }
}

void plan_paths(Sandbox *sandbox, Entries rules, const char *from, const char *to)
{
    Planner planner = {.sandbox = sandbox, .from = from, .to = to};
    Entries masks = sandbox->needs.masks.rules;
    for (size_t r = 0, c = 0; r < rules.count || c < masks.count;) {
        if (r < rules.count &&
            (c == masks.count || path_compare(rules.at[r].text, masks.at[c].text) <= 0)) {
            plan_path(&planner, &rules.at[r++], true);
        } else {
            Entry covered = masks.at[c++];
            covered.ops = rules_ops_at(rules, covered.text);
            if (covered.ops)
                plan_path(&planner, &covered, false);
        }
    }
}
