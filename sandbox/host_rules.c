#include "sandbox/host_rules.h"

#include "base/fd.h"
#include "base/tree.h"
#include "sandbox/landlock.h"

/* Never through a link, which would lead into the host's folders. */
static int make_folder(const char *path)
{
    int fd = open_without_links(AT_FDCWD, path, O_PATH, 0);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    AUTO_FD parent = make_folder(path_parent(path));
    return parent >= 0 && mkdirat(parent, path_name(path), 0700) == 0
               ? open_without_links(parent, path_name(path), O_PATH, 0)
               : -1;
}

static bool take_step(const Sandbox *sandbox, const MountStep *step)
{
    if (step->kind == STEP_LINK) {
        AUTO_FD parent = make_folder(path_parent(step->target));
        return (parent >= 0 && symlinkat(step->source, parent, path_name(step->target)) == 0) ||
               errno == ELOOP || errno == EEXIST;
    }
    AUTO_FD target = step->kind == STEP_FOLDER
                         ? make_folder(step->target)
                         : open_without_links(AT_FDCWD, step->target, O_PATH, 0);
    if (target < 0 && errno == ENOENT && step->kind == STEP_RULE)
        return true; /* it vanished since its folder was listed, and so needs no rule */
    return target >= 0 && landlock_allow(sandbox, target, step->ops);
}

bool host_rules_add(Sandbox *sandbox)
{
    mode_t callers_mask = umask(077);
    if (mkdir(sandbox->plan.own, 0700) < 0)
        return fail_errno("%s", sandbox->plan.own);
    EACH (step, sandbox->plan.steps)
        if (!take_step(sandbox, step))
            return errno == ELOOP ? fail("%s became a link after it was checked", step->target)
                                  : fail_errno("%s", step->target);
    umask(callers_mask);
    return true;
}

bool host_rules_remove_scratch(const Sandbox *sandbox)
{
    if (sandbox->backend != BACKEND_LANDLOCK || !sandbox->plan.own)
        return true;
    AUTO_FD parent = open_parent_without_links(sandbox->plan.own);
    return parent >= 0 && tree_remove(parent, path_name(sandbox->plan.own));
}
