#include "monitor/doctor/checks.h"

#include "base/fd.h"
#include "base/kernel.h"
#include "base/tree.h"
#include "monitor/plan/brokering.h"
#include "monitor/plan/diagnosis.h"
#include "monitor/run/probe.h"
#include "monitor/supervise/cgroup.h"

static Check check_of(const char *name, Probe probe, const char *success)
{
    return (Check){name, probe.ok, probe.ok ? success : text_format("%s", probe.cause),
                   *probe.fix ? text_format("%s", probe.fix) : NULL};
}

static Check check_tracing(void)
{
    Options options = probe_options("default", "/usr", ":");
    options.trace = options.request.ask_for_all = true; /* as learn does, fail if it cannot trace */
    return check_of("tracing", probe_launch(&options),
                    "--trace and learn can listen to system calls");
}

static Check check_broker(void)
{
    const char *obstacle = brokering_obstacle(&(Sandbox){.spec.landlock_abi = landlock_abi()});
    return (Check){
        "broker", !obstacle,
        obstacle
            ? text_format("Landlock alone cannot hold host lists, deny or protect: %s", obstacle)
            : "with Landlock alone, it can hold host lists, deny and protect",
        "remove that cause, or give cordon namespaces"};
}

static Check check_staging(void)
{
    char folder[] = "/tmp/cordon-doctor.XXXXXX";
    if (!mkdtemp(folder))
        return (Check){"staging", false, "cannot make a folder in /tmp to try it in"};
    Options options = probe_options("ci", folder, ": >made");
    options.write_mode = WRITE_EPHEMERAL;
    Check check = check_of("staging", probe_launch(&options), "writes can go to an overlay");
    tree_remove(AT_FDCWD, folder);
    return check;
}

static void check_landlock(Checks *checks)
{
    static const struct {
        const char *name, *what, *kernel;
        int abi;
    } features[] = {
        {"landlock", "a second layer around files", "5.19", LANDLOCK_ABI_REFER},
        {"truncation", "edit is held apart from other writes", "6.2", LANDLOCK_ABI_TRUNCATE},
        {"signals", "signals stay inside", "6.12", LANDLOCK_ABI_SCOPES},
        {"abstract_sockets", "the host's abstract sockets are fenced", "6.12", LANDLOCK_ABI_SCOPES},
        {"unix_sockets", "the host's sockets in granted folders are fenced", "7.1",
         LANDLOCK_ABI_UNIX_PATHS},
    };
    int abi = landlock_abi();
    const char *unblock = diagnose_landlock();
    for (size_t i = 0; i < COUNT(features); i++)
        PUSH(*checks,
             (Check){features[i].name, abi >= features[i].abi,
                     text_format("%s (takes Landlock ABI %d; this is %d)", features[i].what,
                                 features[i].abi, abi),
                     unblock ? unblock
                             : text_format("use Linux %s or later%s", features[i].kernel,
                                           abi ? "" : ", with landlock in its lsm= boot option")});
}

static Check check_cgroup(void)
{
    Policy limits = policy_empty("doctor");
    Cgroup cgroup;
    limits.memory = 1 << 30;
    limits.pids = 1;
    if (!cgroup_create(&cgroup, &limits))
        return (Check){
            "cgroup", false,
            "none is delegated, so memory is held by a watch that a sudden burst can outrun",
            "start cordon with `systemd-run --user --scope -p Delegate=yes cordon ...` (as root, "
            "without --user), on a host with cgroup v2"};
    cgroup_remove(&cgroup);
    return (Check){"cgroup", true, "the kernel holds memory and pids"};
}

static Check check_ceiling(void)
{
    Places places = {0};
    Ceilings ceilings;
    places_find_own(&places);
    if (ceilings_load((Strings){0}, &places, &ceilings))
        return (Check){"ceiling", true, ceilings.each.at->origin};
    return (Check){"ceiling", false, text_format("%s", error_message()), "correct or remove it"};
}

Checks doctor_check(bool *can_confine)
{
    Checks checks = {0};
    PUSH(checks, check_of("namespaces",
                          probe_isolation("namespaces", "test ! -e /etc/shadow && test $PPID = 1"),
                          "a command ran behind namespaces and seccomp"));
    PUSH(checks,
         check_of("landlock_alone", probe_isolation("landlock", "ls /usr && ! ls /etc"),
                  "a command ran behind Landlock and seccomp, the fallback without namespaces"));
    *can_confine = checks.at[0].ok || checks.at[1].ok;
    if (checks.at[1].ok)
        PUSH(checks, check_broker());
    if (checks.at[0].ok)
        PUSH(checks, check_staging());
    if (*can_confine)
        PUSH(checks, check_tracing());
    check_landlock(&checks);
    PUSH(checks, check_cgroup());
    PUSH(checks, check_ceiling());
    *can_confine &= checks.at[checks.count - 1].ok;
    return checks;
}
