#include "monitor/run/backend.h"

#include "monitor/plan/diagnosis.h"
#include "monitor/plan/environment.h"
#include "sandbox/denied_syscalls.h"

static bool start_sandbox(Run *run, Backend backend, bool *host_refused)
{
    *host_refused = false;
    if (!sandbox_prepare(&run->sandbox, backend))
        return false;
    run->sandbox.environment = environment_build(&run->sandbox, run->options->assignments);
    return supervisor_start(&run->supervisor, host_refused);
}

static void say_what_nested_lacks(const Run *run)
{
    const Sandbox *sandbox = &run->sandbox;
    if (run->grant->granted.syscalls != SYSCALLS_NESTED || !run->grant->confined ||
        run->options->quiet)
        return;
    if (sandbox->backend == BACKEND_LANDLOCK)
        say("syscalls: nested acts as default where Landlock confines alone");
    else if (sandbox->plan.has_pins)
        say("syscalls: nested goes without pivot_root and umount here, because they could uncover "
            "protected paths inside a write grant; grant a narrower folder if they are needed");
    else if (denied_syscalls_has_openat2(sandbox))
        say("syscalls: nested goes without openat2, which bubblewrap needs, when root has a write "
            "grant; run cordon as another user if it is needed");
}

static void say_weaknesses(const Run *run)
{
    EACH (weakness, run->sandbox.weaknesses)
        say("not enforced on this host: %s", *weakness);
    say_what_nested_lacks(run);
}

/* `refusal` is NULL if Landlock alone is what the operator chose. */
static bool start_landlock_only(Run *run, const Diagnosis *refusal)
{
    bool host_refused;
    if (!start_sandbox(run, BACKEND_LANDLOCK, &host_refused))
        return refusal ? fail("cannot create namespaces: %s; and %s. To fix it: %s", refusal->cause,
                              error_message(), refusal->fix)
                       : false;
    const char *names = text_join(run->sandbox.unenforced, ", ");
    if (refusal)
        say("no namespaces (%s), so Landlock and seccomp confine alone; not enforced: %s; see "
            "`cordon doctor`",
            refusal->cause, names);
    else if (!run->options->quiet || run->options->strict)
        say("Landlock and seccomp confine alone; not enforced: %s", names);
    say_what_nested_lacks(run);
    return true;
}

bool backend_start(Run *run)
{
    const Grant *grant = run->grant;
    bool host_refused;
    if (grant->confined && grant->allowed.isolation == ISOLATION_LANDLOCK)
        return start_landlock_only(run, NULL);
    if (start_sandbox(run, grant->confined ? BACKEND_NAMESPACES : BACKEND_NONE, &host_refused)) {
        say_weaknesses(run);
        return true;
    }
    if (!host_refused)
        return false;
    Diagnosis refusal = diagnose_host(text_format("%s", error_message()));
    return grant->allowed.isolation == ISOLATION_AUTO
               ? start_landlock_only(run, &refusal)
               : fail("cannot create namespaces: %s. To fix it: %s", refusal.cause, refusal.fix);
}
