#include "launcher/cli/launch.h"

#include "base/fd.h"
#include "launcher/cli/commands.h"
#include "launcher/confine/environment.h"
#include "launcher/confine/program.h"
#include "launcher/confine/refusal.h"
#include "launcher/workspace/covers.h"
#include "policy/kinds.h"

/* Paths can be opened from a folder's descriptor, which would lead around the mounts. */
static bool check_descriptor(int fd)
{
    struct stat info;
    return (fstat(fd, &info) == 0 && !S_ISDIR(info.st_mode)) ||
           fail("descriptor %d is a folder, which would lead out of the sandbox; grant its path "
                "instead",
                fd);
}

static bool check_descriptors(const Launch *launch)
{
    for (int fd = 0; launch->grant->confined && fd <= STDERR_FILENO; fd++)
        if (!check_descriptor(fd))
            return false;
    EACH (fd, launch->options->kept)
        if (launch->grant->confined && !check_descriptor(*fd))
            return false;
    return true;
}

static bool decide(Launch *launch)
{
    const Options *options = launch->options;
    Strings notes = {0};
    launch->grant = grant_decide(&options->request);
    launch->sandbox = (Sandbox){.grant = launch->grant, .kept = options->kept};
    if (!launch->grant || !announce_grant(options, launch->grant) || !check_descriptors(launch) ||
        !program_choose(launch->grant, &launch->sandbox.program, &notes))
        return false;
    program_add_hints(launch->grant, &notes);
    EACH (note, notes)
        if (!options->quiet)
            say("%s", *note);
    return true;
}

bool launch_decide(Launch *launch)
{
    if (decide(launch))
        return true;
    outcome_from_error(&launch->outcome);
    return false;
}

static bool announce_weaknesses(const Launch *launch)
{
    const Sandbox *sandbox = &launch->sandbox;
    EACH (weakness, sandbox->weaknesses)
        say("not enforced on this host: %s", *weakness);
    if (sandbox->plan.has_pins && launch->grant->granted.syscalls == SYSCALLS_NESTED &&
        !launch->options->quiet)
        say("syscalls: nested goes without pivot_root and umount here, because they could uncover "
            "protected paths inside a write grant; grant a narrower folder if they are needed");
    return !launch->options->strict || !sandbox->weaknesses.count ||
           fail("--strict: something cannot be enforced, so nothing runs");
}

static bool start_with(Launch *launch, Backend backend, bool *host_refused)
{
    *host_refused = false;
    if (!sandbox_prepare(&launch->sandbox, backend) || !announce_weaknesses(launch))
        return false;
    launch->sandbox.environment = environment_build(&launch->sandbox, launch->options->assignments);
    return supervisor_start(&launch->supervisor, host_refused);
}

static bool start(Launch *launch)
{
    bool host_refused;
    if (start_with(launch, launch->grant->confined ? BACKEND_NAMESPACES : BACKEND_NONE,
                   &host_refused))
        return true;
    if (!host_refused)
        return false;
    Refusal refusal = refusal_diagnose(text_format("%s", error_message()));
    return fail("cannot create namespaces: %s. To fix it: %s", refusal.cause, refusal.fix);
}

static bool prepare_files(Launch *launch)
{
    return !launch->grant->confined || (targets_create(launch->grant, &launch->targets) &&
                                        covers_find(launch->grant, &launch->sandbox.covers));
}

void launch_carry_out(Launch *launch)
{
    if (supervisor_open(&launch->supervisor, &launch->sandbox) && prepare_files(launch) &&
        start(launch)) {
        supervisor_wait(&launch->supervisor);
        launch->outcome = launch->supervisor.outcome;
    } else {
        outcome_from_error(&launch->outcome);
    }
    targets_remove_unused(&launch->targets);
}

void launch_say_outcome(const Launch *launch)
{
    const Outcome *outcome = &launch->outcome;
    if (outcome->error)
        say("%s", outcome->error);
    else if (outcome->status == STATUS_TIMEOUT)
        say("timed out after %s", duration_show(launch->grant->granted.timeout_ms));
}
