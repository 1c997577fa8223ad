#include "monitor/plan/system.h"

#include <limits.h>

#include "base/fd.h"
#include "monitor/plan/paths.h"

enum { OPS_DEVICE = OP_READ | OP_EDIT, ATTRIBUTES_DEVICE = MOUNT_ATTR_NOEXEC | MOUNT_ATTR_RDONLY };

void plan_proc(Sandbox *sandbox)
{
    PLAN(sandbox, STEP_PROC, "/proc", .ops = OP_LIST | OP_READ | OP_EDIT);
    if (sandbox->spec.outer_uid == 0)
        PLAN(sandbox, STEP_SHIELD, "/proc");
}

const char *const plan_devices[] = {"/dev/null",    "/dev/zero", "/dev/full", "/dev/random",
                                    "/dev/urandom", "/dev/tty",  NULL};

void plan_dev(Sandbox *sandbox)
{
    static const Link links[] = {
        {"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"},
        {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
        {"/dev/ptmx", "pts/ptmx"},
    };
    for (const char *const *device = plan_devices; *device; device++)
        PLAN(sandbox, STEP_BIND, *device, *device, ATTRIBUTES_DEVICE, OPS_DEVICE);
    for (size_t i = 0; i < COUNT(links); i++)
        PLAN(sandbox, STEP_LINK, links[i].path, links[i].target);
    PLAN(sandbox, STEP_DEVPTS, "/dev/pts", .ops = OP_LIST | OPS_DEVICE);

    /* ttyname() looks for the terminal in /dev. */
    char terminal[PATH_MAX];
    if (sandbox->needs.console) {
        PLAN(sandbox, STEP_BIND, "/dev/console", sandbox->needs.console, ATTRIBUTES_DEVICE,
             OPS_DEVICE);
        return;
    }
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (ttyname_r(fd, terminal, sizeof terminal) == 0) {
            PLAN(sandbox, STEP_BIND, "/dev/console", text_format("%s", terminal), ATTRIBUTES_DEVICE,
                 OPS_DEVICE);
            break;
        }
    }
}

static const char *plan_scratch_folder(Sandbox *sandbox, const char *name, const char *shown_at)
{
    const char *folder = path_join(sandbox->spec.scratch, name);
    unsigned hosts_ops = shown_at ? plan_ops_by_name(sandbox, shown_at) : 0;
    if (sandbox->needs.shared_scratch)
        PLAN(sandbox, STEP_SCRATCH, folder, path_join(sandbox->needs.shared_scratch, name),
             MOUNT_ATTR_NODEV, OPS_ALL);
    else
        PLAN(sandbox, STEP_FOLDER, folder, .ops = OPS_ALL);
    PLAN(sandbox, STEP_MODE, folder, .attributes = shown_at ? S_ISVTX | ACCESSPERMS : S_IRWXU);
    if (hosts_ops)
        return hosts_ops == OPS_ALL ? shown_at : folder;
    if (shown_at)
        PLAN(sandbox, STEP_REBIND, shown_at, folder, MOUNT_ATTR_NODEV);
    return shown_at ? shown_at : folder;
}

/* One tmpfs holds all three, so that tmp_size bounds them together. */
void plan_scratch(Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    PLAN(sandbox, STEP_TMPFS, sandbox->spec.scratch, .size = grant->granted.tmp_size);
    sandbox->tmp = plan_scratch_folder(sandbox, "tmp", "/tmp");
    plan_scratch_folder(sandbox, "shm", "/dev/shm");
    sandbox->home = plan_scratch_folder(sandbox, "home", NULL);
}
