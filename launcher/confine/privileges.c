#include "launcher/confine/privileges.h"

#include <sys/capability.h>
#include <sys/prctl.h>

#include "base/fd.h"

static bool write_own(const char *name, const char *text)
{
    const char *path = path_join("/proc/self", name);
    return write_setting(AT_FDCWD, path, text) || fail_errno("%s", path);
}

bool privileges_map_ids(Sandbox *sandbox)
{
    return write_own("uid_map", text_format("%u %u 1", sandbox->uid, sandbox->outer_uid)) &&
           write_own("setgroups", "deny") &&
           write_own("gid_map", text_format("%u %u 1", sandbox->gid, sandbox->outer_gid));
}

static bool holds_none(void)
{
    cap_t held = cap_get_proc(), none = cap_init();
    bool is_empty = held && none && cap_compare(held, none) == 0;
    cap_free(held);
    cap_free(none);
    return is_empty;
}

/* libcap's NOPRIV mode empties all five sets and locks the securebits. It does not report every
 * failure, so the outcome is read back. */
bool privileges_drop(Sandbox *)
{
    if (cap_set_mode(CAP_MODE_NOPRIV) < 0)
        return fail_errno("cap_set_mode");
    return (cap_get_mode() == CAP_MODE_NOPRIV && holds_none()) || fail("some are still held");
}

bool privileges_forbid_gaining(Sandbox *)
{
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 || fail_errno("prctl");
}

bool privileges_hide_self(Sandbox *)
{
    return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 || fail_errno("prctl");
}
