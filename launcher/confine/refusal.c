#include "launcher/confine/refusal.h"

#include "base/fd.h"
#include "base/text.h"

static bool setting_is(const char *name, const char *value)
{
    const char *text = read_small_file(AT_FDCWD, text_format("/proc/sys/%s", name));
    return text && text_equal(text, text_format("%s\n", value));
}

static bool file_has(const char *path, const char *words)
{
    const char *text = read_small_file(AT_FDCWD, path);
    return text && strstr(text, words);
}

Refusal refusal_diagnose(const char *symptom)
{
    static const char *const counted[] = {"user", "mnt", "pid", "net", "ipc", "uts", "cgroup"};
    bool failed_at_clone = strstr(symptom, "clone") != NULL;
    for (size_t i = 0; i < COUNT(counted); i++)
        if (setting_is(text_format("user/max_%s_namespaces", counted[i]), "0"))
            return (Refusal){text_format("user.max_%s_namespaces is 0", counted[i]),
                             text_format("sudo sysctl user.max_%s_namespaces=65536", counted[i])};
    if (getuid() != 0 && setting_is("kernel/unprivileged_userns_clone", "0"))
        return (Refusal){"kernel.unprivileged_userns_clone is 0",
                         "sudo sysctl kernel.unprivileged_userns_clone=1"};
    if (failed_at_clone && getenv("CORDON") && file_has("/proc/self/status", "Seccomp:\t2"))
        return (Refusal){"this is already a cordon sandbox, which refuses new namespaces",
                         "give the outer run `syscalls: nested`"};
    if ((failed_at_clone || strstr(symptom, "unshare")) && strstr(symptom, "No space"))
        return (Refusal){"too many namespaces are in use, or they are nested too deeply",
                         "raise user.max_user_namespaces and the other user.max_* settings"};
    if (strstr(symptom, "/proc:"))
        return (Refusal){
            "parts of /proc are masked, as in a container, so no new /proc can be mounted",
            "start the container with --security-opt systempaths=unconfined"};
    if (!failed_at_clone && setting_is("kernel/apparmor_restrict_unprivileged_userns", "1"))
        return (Refusal){
            "AppArmor restricts user namespaces (kernel.apparmor_restrict_unprivileged_userns)",
            "install cordon's AppArmor profile: the .deb does, or `sudo make install "
            "install-apparmor`"};
    if (file_has("/proc/self/status", "Seccomp:\t2"))
        return (Refusal){
            "a seccomp filter, as in a container, refuses new namespaces",
            "start the container with --security-opt seccomp=unconfined --security-opt "
            "apparmor=unconfined --security-opt systempaths=unconfined"};
    return (Refusal){symptom, "cordon needs Linux 5.15 with user namespaces, outside any chroot"};
}
