#include "monitor/plan/scratch_place.h"

#include <sys/param.h>
#include <sys/statvfs.h>

#include "base/fd.h"
#include "base/tree.h"
#include "base/warning.h"

/* Of a folder as the place for scratch space. Each is worse than those before it. */
typedef enum { FLAW_NONE, FLAW_IN_WRITE_GRANT, FLAW_NOEXEC, FLAW_FULL, FLAW_UNUSABLE } Flaw;

enum { LEAST_BYTES = 1 << 20, LEAST_FILES = 64 };

static Strings scratch_places(void)
{
    const char *chosen = getenv("TMPDIR");
    Strings folders = {0}, usual = text_split("/tmp /var/tmp /dev/shm", " ");
    if (chosen && *chosen == '/')
        PUSH(folders, chosen);
    EACH (folder, usual)
        PUSH(folders, *folder);
    return folders;
}

static Flaw flaw_of(const Grant *grant, const char *folder)
{
    struct statvfs system;
    if (!S_ISDIR(resolve(folder).type) || access(folder, W_OK | X_OK) < 0 ||
        statvfs(folder, &system) < 0)
        return FLAW_UNUSABLE;
    if ((system.f_blocks && system.f_bavail * system.f_frsize < LEAST_BYTES) ||
        (system.f_files && system.f_favail < LEAST_FILES))
        return FLAW_FULL;
    if (system.f_flag & ST_NOEXEC)
        return FLAW_NOEXEC;
    /* `git add -A` and `find .` would meet it there. */
    return rules_ops_at(grant->view, resolve(folder).real) & OPS_WRITING ? FLAW_IN_WRITE_GRANT
                                                                         : FLAW_NONE;
}

/* Short, since the path of a Unix socket in it must fit 107 bytes. */
static const char *free_name_in(const char *folder)
{
    const char *path = path_join(folder, text_format("cordon-%s", random_name(8)));
    return lstat(path, &(struct stat){0}) == 0 ? free_name_in(folder) : path;
}

const char *scratch_choose_name(const Grant *grant)
{
    const char *best = NULL;
    Strings folders = scratch_places();
    Flaw least = FLAW_UNUSABLE;
    for (size_t i = 0; i < folders.count && least; i++) {
        Flaw flaw = flaw_of(grant, folders.at[i]);
        best = flaw < least ? folders.at[i] : best;
        least = MIN(flaw, least);
    }
    if (least == FLAW_NOEXEC)
        warning("no program can be started from the command's /tmp, since it is kept in %s, which "
                "is mounted noexec; set TMPDIR to a folder that is not",
                best);
    return best ? free_name_in(resolve(best).real) : NULL;
}

bool scratch_of_others_is_granted(const Sandbox *sandbox)
{
    Strings folders = scratch_places();
    EACH (folder, folders) {
        const char *real = resolve(*folder).real;
        EACH (step, sandbox->spec.steps)
            if (step->ops & (OP_READ | OPS_WRITING) && path_within(real, step->target))
                return true;
    }
    return false;
}
