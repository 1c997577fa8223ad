#include "sandbox/privileges.h"

#include <sys/prctl.h>

#include "base/confine.h"
#include "base/fd.h"

static bool write_own(const char *name, const char *text)
{
    const char *path = path_join("/proc/self", name);
    return write_setting(AT_FDCWD, path, text) || fail_errno("%s", path);
}

bool privileges_map_ids(Confinement *state)
{
    return write_own("uid_map", text_format("%u %u 1", state->spec->uid, state->spec->outer_uid)) &&
           write_own("setgroups", "deny") &&
           write_own("gid_map", text_format("%u %u 1", state->spec->gid, state->spec->outer_gid));
}

bool privileges_drop(Confinement *)
{
    return confine_drop_capabilities();
}

bool privileges_forbid_gaining(Confinement *)
{
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 || fail_errno("prctl");
}

bool privileges_hide_self(Confinement *)
{
    return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 || fail_errno("prctl");
}
