#include "monitor/run/launch.h"

#include <errno.h>

#include "monitor/plan/backends.h"
#include "monitor/plan/strength.h"

/* Init is started first, so that it loads while the sandbox is planned. */
bool launch_sandbox(Run *run, const Backend *backend, HostSymptom *symptom)
{
    Supervisor *supervisor = &run->supervisor;
    supervisor->network = run->needs.shared_network;
    if (supervisor_spawn(supervisor, backend, symptom) &&
        (run->sandbox = sandbox_plan(&run->needs, backend)) &&
        supervisor_build(supervisor, run->sandbox, run->limits.cgroup.entrance, symptom))
        return true;
    supervisor_close(supervisor);
    return false;
}

/* A passing shortage or fault must not get a run the weaker back end. */
static bool is_refusal(HostSymptom symptom)
{
    static const int passing[] = {EAGAIN, ENOMEM, EMFILE, ENFILE, EIO};
    for (size_t i = 0; i < COUNT(passing); i++)
        if (symptom.error == passing[i])
            return false;
    return symptom.barrier != BARRIER_NONE;
}

static bool fall_back(Run *run, Launcher *launcher, const Backend *fallback)
{
    const Diagnosis *diagnosis = &run->no_namespaces;
    if (!fallback)
        return fail("cannot create namespaces: %s. To fix it: %s", diagnosis->cause,
                    diagnosis->fix);
    return launcher(run, fallback, &(HostSymptom){0}) ||
           fail("cannot create namespaces: %s; and %s. To fix it: %s", diagnosis->cause,
                error_message(), diagnosis->fix);
}

bool launch_by(Run *run, Launcher *launcher)
{
    const Options *options = run->options;
    Backends backends = backends_for(run->grant);
    if (!launcher(run, backends.first, &run->symptom)) {
        if (!is_refusal(run->symptom))
            return false;
        run->no_namespaces = diagnose_host(run->symptom, text_format("%s", error_message()));
        if (!fall_back(run, launcher, backends.fallback))
            return false;
    }
    const Sandbox *sandbox = run->sandbox;
    if (run->grant->confined)
        strength_warn_of_foreign_folder(sandbox);
    if (sandbox->backend->announce)
        sandbox->backend->announce(sandbox, run->no_namespaces.cause,
                                   options->quiet && !options->strict);
    return !options->strict || !sandbox->weaknesses.count ||
           fail("--strict: something cannot be enforced, so nothing runs");
}
