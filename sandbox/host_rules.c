#include "sandbox/host_rules.h"

#include "base/fd.h"
#include "sandbox/landlock.h"

static bool take_step(const Confinement *state, const MountStep *step)
{
    if (step->kind == STEP_LINK) {
        AUTO_FD parent = open_or_make_folder(path_parent(step->target), 0700);
        return (parent >= 0 && symlinkat(step->source, parent, path_name(step->target)) == 0) ||
               errno == ELOOP || errno == ENOTDIR || errno == EEXIST;
    }
    if (step->kind == STEP_FILE) {
        AUTO_FD file =
            open_without_links(AT_FDCWD, step->target, O_WRONLY | O_CREAT | O_EXCL, 0400);
        return file >= 0 && write_all(file, step->source, step_file_size(step)) &&
               (!step->attributes || fchmod(file, step->attributes) == 0) &&
               landlock_allow(state, file, step->ops);
    }
    AUTO_FD target = step->kind == STEP_FOLDER
                         ? open_or_make_folder(step->target, 0700)
                         : open_without_links(AT_FDCWD, step->target, O_PATH, 0);
    if (target < 0 && errno == ENOENT && step->kind == STEP_RULE)
        return true; /* it vanished since its folder was listed, and so needs no rule */
    return target >= 0 && landlock_allow_withholding(state, target, step->ops, step->withheld) &&
           (!step->attributes ||
            chmod(text_format("/proc/self/fd/%d", target), step->attributes) == 0);
}

/* See broker/terminals.h. */
static bool allow_terminals_to_broker(const Confinement *state)
{
    static const char *const paths[] = {"/dev/ptmx", "/dev/pts"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        AUTO_FD fd = open(paths[i], O_PATH | O_CLOEXEC);
        if (fd < 0 ? errno != ENOENT
                   : !landlock_allow_withholding(state, fd, OP_READ | OP_EDIT, OPS_ALL))
            return fail_errno("%s", paths[i]);
    }
    return true;
}

bool host_rules_add(Confinement *state)
{
    mode_t callers_mask = umask(077);
    if (mkdir(state->spec->scratch, 0700) < 0)
        return fail_errno("%s", state->spec->scratch);
    EACH (step, state->spec->steps)
        if (!take_step(state, step))
            return errno == ELOOP ? fail("%s became a link after it was checked", step->target)
                                  : fail_errno("%s", step->target);
    umask(callers_mask);
    return state->spec->setup != SETUP_BROKERED || allow_terminals_to_broker(state);
}
