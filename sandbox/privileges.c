#include "sandbox/privileges.h"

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

/* Only a holder of CAP_SETPCAP may empty the bounding set. For others, no_new_privs keeps an exec
 * from bringing anything back. */
bool privileges_drop_callers(Sandbox *sandbox)
{
    cap_t held = cap_get_proc();
    cap_flag_value_t may_bound = CAP_CLEAR;
    bool is_read = held && cap_get_flag(held, CAP_SETPCAP, CAP_PERMITTED, &may_bound) == 0;
    bool is_emptied = is_read && !may_bound && cap_clear(held) == 0 && cap_set_proc(held) == 0;
    cap_free(held);
    if (may_bound)
        return privileges_drop(sandbox);
    return (is_emptied && holds_none()) || fail("some are still held");
}

bool privileges_forbid_gaining(Sandbox *)
{
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 || fail_errno("prctl");
}

bool privileges_hide_self(Sandbox *)
{
    return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 || fail_errno("prctl");
}
