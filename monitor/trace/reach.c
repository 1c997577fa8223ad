#include "monitor/trace/reach.h"

#include "monitor/plan/paths.h"
#include "policy/grant/inside.h"
#include "policy/grant/judge.h"

static bool step_provides(const Sandbox *sandbox, const MountStep *step, Operation op,
                          const char *path)
{
    if (step->kind == STEP_FOLDER && step->source) /* the name that a broker shows it by */
        return op & (OP_CREATE | OP_LIST) &&
               text_equal(op == OP_CREATE ? path_parent(path) : path, step->source);
    if (!sandbox->has_own_root)
        return step->kind == STEP_RULE && step->ops & op && path_within(path, step->target) &&
               !rules_ops_at(sandbox->grant->view, step->target);
    if (step->kind == STEP_PROC)
        return path_within(path, step->target) && op & (OP_LIST | OP_READ);
    if (step->kind == STEP_REBIND && !(step->attributes & MOUNT_ATTR_RDONLY))
        return op == OP_CREATE ? text_equal(path_parent(path), step->target)
                               : op == OP_LIST && text_equal(path, step->target);
    bool is_device = step->kind == STEP_BIND && path_within(step->target, "/dev");
    return (step->kind == STEP_FILE || is_device) && step->ops & op &&
           text_equal(path, step->target);
}

bool sandbox_provides(const Sandbox *sandbox, Operation op, const char *path)
{
    bool provides = false;
    EACH (step, sandbox->spec.steps)
        provides =
            step_provides(sandbox, step, op, path) || (provides && !text_equal(step->target, path));
    return provides || (op == OP_READ && strings_have(sandbox->made_up, path));
}

/* Where the plan puts a path of the host. It may move a part of /tmp aside. */
static bool step_is_within(const Sandbox *sandbox, const MountStep *step, const char *path)
{
    const char *aside = text_format("%s/host", sandbox->spec.scratch);
    const char *target = step->target + (path_within(step->target, aside) ? strlen(aside) : 0);
    return path_within(target, grant_inside(sandbox->grant, path));
}

/* Whether a folder or link of the host is in the sandbox, if only on the way to something else. */
static bool sandbox_has(const Sandbox *sandbox, const char *path)
{
    EACH (step, sandbox->spec.steps)
        if (step->kind != STEP_RULE && step_is_within(sandbox, step, path))
            return true;
    return grant_shows(sandbox->grant, path);
}

static bool holds_mount(const Sandbox *sandbox, const char *path)
{
    EACH (step, sandbox->spec.steps)
        if ((step->kind == STEP_BIND || step->kind == STEP_MASK) &&
            step_is_within(sandbox, step, path))
            return true;
    return false;
}

Answer reach_missing_link(const Grant *grant, const char *link)
{
    return (Answer){false, text_format("the link %s is not granted, though its target is",
                                       places_shorten(&grant->places, link))};
}

static const char *obstacle_at(const Sandbox *sandbox, const char *path, bool is_link)
{
    const Grant *grant = sandbox->grant;
    const char *name = places_shorten(&grant->places, path), *glob;
    if (globs_judge(&grant->globs, path, !is_link, &glob) == VERDICT_DENIED &&
        grant_shows(grant, path))
        return text_format("the way leads through %s, which matches deny: %s", name, glob);
    if (sandbox_has(sandbox, path))
        return NULL;
    return is_link ? reach_missing_link(grant, path).reason
                   : text_format("the way leads through %s, which is not granted", name);
}

/* Each ".." in `path` needs the folder that it climbs out of. */
static const char *obstacle_to_climbing(const Sandbox *sandbox, const char *path)
{
    const char *obstacle = NULL;
    for (const char *dots = path; !obstacle && (dots = strstr(dots, "/..")); dots++)
        if (!dots[3] || dots[3] == '/')
            obstacle = obstacle_at(
                sandbox, resolve(text_format("%.*s/", (int)(dots - path), path)).real, false);
    return obstacle;
}

static bool is_broken_by_moving(const Grant *grant, const Link *link)
{
    const char *workspace = grant->places.workspace;
    const char *inside = grant_inside(grant, link->path);
    const char *meant = path_normalise(path_join(path_parent(link->path), link->target));
    return !text_equal(grant_inside(grant, workspace), workspace) &&
           !text_equal(path_normalise(path_join(path_parent(inside), link->target)),
                       grant_inside(grant, meant));
}

static const char *obstacle_on_way(const Sandbox *sandbox, const char *path, const Resolved *found)
{
    const Grant *grant = sandbox->grant;
    const char *obstacle = found->problem;
    if (obstacle || !sandbox->has_own_root)
        return obstacle;
    if (plan_hides(grant, found->real))
        return HIDDEN_BY_OWN_FOLDER;
    EACH (link, found->links) {
        if (is_broken_by_moving(grant, link))
            return text_format("the link %s leads elsewhere once workspace_at applies",
                               places_shorten(&grant->places, link->path));
        if ((obstacle = obstacle_at(sandbox, link->path, true)) ||
            (obstacle =
                 obstacle_to_climbing(sandbox, path_join(path_parent(link->path), link->target))))
            return obstacle;
    }
    return obstacle_to_climbing(sandbox, path);
}

/* Deleting a link deletes the link. */
static Resolved resolve_for(Operation op, const char *path)
{
    struct stat info;
    if (op != OP_DELETE || lstat(path, &info) < 0 || !S_ISLNK(info.st_mode))
        return resolve(path);
    Resolved found = resolve(path_parent(path));
    found.real = path_join(found.real, path_name(path));
    found.type = S_IFLNK;
    return found;
}

Answer reach_judge(const Sandbox *sandbox, Operation op, const char *written)
{
    const Grant *grant = sandbox->grant;
    const char *path = grant_on_host(grant, places_expand(&grant->places, written));
    Resolved found = resolve_for(op, path);
    Answer answer = grant_judge(grant, BY_COMMAND, op, found.real, S_ISDIR(found.type));
    const char *obstacle = answer.allowed ? obstacle_on_way(sandbox, path, &found) : NULL;
    if (answer.allowed && !obstacle && op == OP_DELETE && holds_mount(sandbox, found.real))
        obstacle = "a rule of its own holds it in place";
    if ((answer.allowed && !obstacle) || answer.is_final)
        return answer_naming_rule(answer);
    if (sandbox_provides(sandbox, op, path_normalise(path)))
        return (Answer){true, !sandbox->has_own_root
                                  ? "every command has it"
                                  : "the sandbox has its own, apart from the host's"};
    if (inside_image_provides(grant, op == OP_CREATE ? path_parent(path) : path))
        return op & OPS_WRITING ? (Answer){false, IMAGE_IS_READ_ONLY}
                                : (Answer){true, "it is part of the rootfs"};
    return obstacle ? (Answer){false, obstacle} : answer;
}
