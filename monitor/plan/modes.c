#include "monitor/plan/modes.h"

enum { AS_MADE = 0755 };

/* The host's folder that a made-up one stands for, or NULL. */
static const char *original_of(const Sandbox *sandbox, const char *folder)
{
    static const char *const own[] = {"/", "/tmp", "/dev", "/dev/shm", "/proc"};
    const Grant *grant = sandbox->grant;
    if (path_within(folder, sandbox->home) && !text_equal(folder, sandbox->home))
        return path_rebase(folder, sandbox->home, grant->places.home);
    for (size_t i = 0; i < COUNT(own); i++)
        if (text_equal(folder, own[i]))
            return NULL;
    return path_within(folder, sandbox->spec.scratch) || path_within(folder, "/sys")
               ? NULL
               : grant_on_host(grant, folder);
}

/* The folders above every mount and link, and the working folder, less the host's own. */
static Strings folders_on_the_way(const Sandbox *sandbox)
{
    Strings parents = {0}, folders = {0};
    PUSH(parents, sandbox->spec.cwd);
    EACH (step, sandbox->spec.steps)
        if (step->kind == STEP_BIND || step->kind == STEP_OVERLAY || step->kind == STEP_LINK)
            PUSH(parents, path_parent(step->target));
    paths_sort(&parents);
    EACH (parent, parents)
        for (const char *folder = *parent; folder[1]; folder = path_parent(folder))
            if (!rules_ops_at(sandbox->grant->view, folder) || path_within(folder, "/tmp") ||
                path_within(folder, sandbox->spec.scratch))
                PUSH(folders, folder);
    paths_sort(&folders);
    return folders;
}

void plan_modes(Sandbox *sandbox)
{
    Strings folders = folders_on_the_way(sandbox);
    EACH (folder, folders) {
        const char *original = original_of(sandbox, *folder);
        struct stat info;
        if (!original || stat(original, &info) < 0 || !S_ISDIR(info.st_mode))
            continue;
        /* The command owns it, whoever owns the original, and must get through. */
        mode_t mode = (info.st_mode & (S_ISVTX | ACCESSPERMS)) | S_IRWXU;
        if (mode != AS_MADE)
            PLAN(sandbox, STEP_MODE, *folder, .attributes = mode);
    }
}
