#include "monitor/run/backend.h"

#include "monitor/plan/diagnosis.h"
#include "monitor/plan/environment.h"
#include "sandbox/denied_syscalls.h"

static bool raise_walls(Launch *launch, Backend backend, bool *host_refused)
{
    *host_refused = false;
    if (!sandbox_prepare(&launch->sandbox, backend))
        return false;
    launch->sandbox.environment = environment_build(&launch->sandbox, launch->options->assignments);
    return supervisor_start(&launch->supervisor, host_refused);
}

static void say_what_nested_lacks(const Launch *launch)
{
    const Sandbox *sandbox = &launch->sandbox;
    if (launch->grant->granted.syscalls != SYSCALLS_NESTED || !launch->grant->confined ||
        launch->options->quiet)
        return;
    if (sandbox->backend == BACKEND_LANDLOCK)
        say("syscalls: nested acts as default where Landlock confines alone");
    else if (sandbox->plan.has_pins)
        say("syscalls: nested goes without pivot_root and umount here, because they could uncover "
            "protected paths inside a write grant; grant a narrower folder if they are needed");
    else if (denials_take_openat2(sandbox))
        say("syscalls: nested goes without openat2, which bubblewrap needs, when root has a write "
            "grant; run cordon as another user if it is needed");
}

static void say_weaknesses(const Launch *launch)
{
    EACH (weakness, launch->sandbox.weaknesses)
        say("not enforced on this host: %s", *weakness);
    say_what_nested_lacks(launch);
}

/* `refusal` is NULL if Landlock alone is what the operator chose. */
static bool start_alone(Launch *launch, const Refusal *refusal)
{
    bool host_refused;
    if (!raise_walls(launch, BACKEND_LANDLOCK, &host_refused))
        return refusal ? fail("cannot create namespaces: %s; and %s. To fix it: %s", refusal->cause,
                              error_message(), refusal->fix)
                       : false;
    const char *names = text_join(launch->sandbox.unenforced, ", ");
    if (refusal)
        say("no namespaces (%s), so Landlock and seccomp confine alone; not enforced: %s; see "
            "`cordon doctor`",
            refusal->cause, names);
    else if (!launch->options->quiet || launch->options->strict)
        say("Landlock and seccomp confine alone; not enforced: %s", names);
    say_what_nested_lacks(launch);
    return true;
}

bool backend_start(Launch *launch)
{
    const Grant *grant = launch->grant;
    bool host_refused;
    if (grant->confined && grant->allowed.isolation == ISOLATION_LANDLOCK)
        return start_alone(launch, NULL);
    if (raise_walls(launch, grant->confined ? BACKEND_NAMESPACES : BACKEND_NONE, &host_refused)) {
        say_weaknesses(launch);
        return true;
    }
    if (!host_refused)
        return false;
    Refusal refusal = refusal_diagnose(text_format("%s", error_message()));
    return grant->allowed.isolation == ISOLATION_AUTO
               ? start_alone(launch, &refusal)
               : fail("cannot create namespaces: %s. To fix it: %s", refusal.cause, refusal.fix);
}
