#include "monitor/plan/diagnosis.h"

#include "base/fd.h"
#include "base/kernel.h"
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

static const char *limit_at_zero(void)
{
    static const char *const counted[] = {"user", "mnt", "pid", "net", "ipc", "uts", "cgroup"};
    for (size_t i = 0; i < COUNT(counted); i++)
        if (setting_is(text_format("user/max_%s_namespaces", counted[i]), "0"))
            return counted[i];
    return NULL;
}

#define NAMESPACE_CALLS                                                                           \
    "clone, unshare, setns, sethostname, mount, umount2, pivot_root, fsopen, fsconfig, fsmount, " \
    "move_mount, open_tree and mount_setattr"

/* No capability is needed. */
static const char *container_fix(const char *for_docker, const char *for_kubernetes)
{
    return getenv("KUBERNETES_SERVICE_HOST")
               ? text_format(
                     "give the pod hostUsers: false, and the container's securityContext %s",
                     for_kubernetes)
               : text_format("start the container with %s", for_docker);
}

Diagnosis diagnose_host(HostSymptom symptom, const char *error)
{
    const char *kind = limit_at_zero();
    if (kind)
        return (Diagnosis){text_format("user.max_%s_namespaces is 0", kind),
                           text_format("sudo sysctl user.max_%s_namespaces=65536", kind)};
    bool at_clone = symptom.barrier == BARRIER_CLONE, at_proc = symptom.barrier == BARRIER_PROC;
    bool is_filtered = file_has("/proc/self/status", "Seccomp:\t2");
    bool is_in_cordon = is_filtered && getenv("CORDON"), is_root = getuid() == 0;
    /* The first that applies is the answer, so the surer signs come first. */
    const struct {
        bool applies;
        Diagnosis refusal;
    } causes[] = {
        {!is_root && setting_is("kernel/unprivileged_userns_clone", "0"),
         {"kernel.unprivileged_userns_clone is 0",
          "sudo sysctl kernel.unprivileged_userns_clone=1"}},
        {symptom.error == ENOSPC,
         {"too many namespaces are in use, or they are nested too deeply",
          "raise user.max_user_namespaces and the other user.max_* settings"}},
        {is_in_cordon && at_clone,
         {"this is already a cordon sandbox, which refuses new namespaces",
          "give the outer run namespaces and `syscalls: nested`"}},
        {is_in_cordon && at_proc,
         {"this is already a cordon sandbox, where no new /proc can be mounted",
          "start the outer run as a user other than root"}},
        {is_in_cordon,
         {"this is already a cordon sandbox, which refuses a new root",
          "give the outer run a write grant that holds no protected path"}},
        {at_proc,
         {"parts of /proc are masked, as in a container, so no new /proc can be mounted",
          container_fix("--security-opt systempaths=unconfined", "procMount: Unmasked")}},
        {!at_clone && (file_has("/proc/self/attr/current", "docker-default") ||
                       file_has("/proc/self/attr/current", "cri-containerd")),
         {"the container's AppArmor profile refuses mounts",
          container_fix("--security-opt apparmor=unconfined",
                        "an appArmorProfile of type Unconfined")}},
        {!(at_clone && is_filtered) &&
             setting_is("kernel/apparmor_restrict_unprivileged_userns", "1"),
         {"AppArmor restricts user namespaces (kernel.apparmor_restrict_unprivileged_userns)",
          "install cordon's AppArmor profile: the .deb does, or `sudo make install "
          "install-apparmor`"}},
        {is_root && symptom.barrier == BARRIER_ID_MAP && symptom.error == EPERM,
         {"root cannot be mapped into a user namespace without CAP_SETFCAP",
          "run cordon as another user, or start the container with --cap-add SETFCAP"}},
        {is_filtered,
         {"a seccomp filter, as in a container, refuses new namespaces",
          container_fix("--security-opt systempaths=unconfined --security-opt apparmor=unconfined "
                        "--security-opt seccomp=FILE, where FILE adds " NAMESPACE_CALLS
                        " to the default profile (seccomp=unconfined allows more)",
                        "procMount: Unmasked, an appArmorProfile of type Unconfined, and a "
                        "Localhost seccompProfile that adds " NAMESPACE_CALLS
                        " to the runtime's default")}},
    };
    for (size_t i = 0; i < COUNT(causes); i++)
        if (causes[i].applies)
            return causes[i].refusal;
    return (Diagnosis){error, "cordon needs Linux 5.15 with user namespaces, outside any chroot"};
}

const char *diagnose_landlock(void)
{
    bool is_missing = landlock_abi() == 0;
    if (!is_missing || errno == EOPNOTSUPP || !file_has("/proc/self/status", "Seccomp:\t2"))
        return NULL;
    return errno == ENOSYS && !kernel_is_at_least(5, 13)
               ? NULL
               : "a seccomp filter seems to block Landlock; allow landlock_create_ruleset, "
                 "landlock_add_rule and "
                 "landlock_restrict_self in the container's profile, as current runtimes do";
}
