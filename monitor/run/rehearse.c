#include "monitor/run/rehearse.h"

#include "monitor/net/network.h"
#include "monitor/run/decide.h"
#include "monitor/run/launch.h"
#include "monitor/run/probe.h"
#include "monitor/run/writes.h"

/* The real sandbox may need files that only a run makes, so the host is asked with a bare one. */
static bool plan_sandbox(Run *run, const Backend *backend, HostSymptom *symptom)
{
    Probe probe = backend->namespaces ? probe_isolation(backend->name, ":") : (Probe){0};
    *symptom = probe.symptom;
    if (symptom->barrier)
        return fail("%s", probe.cause);
    return (run->sandbox = sandbox_plan(&run->needs, backend));
}

const Run *run_rehearse(const Options *options)
{
    Run *run = run_new(options, OUTPUT_PASS);
    run->purpose = RUN_REHEARSAL;
    if (run_decide(run) && !(writes_open(run) && gateway_rehearse(&run->needs) &&
                             launch_by(run, plan_sandbox) && network_check_ports(run->sandbox))) {
        run->sandbox = NULL;
        outcome_from_error(&run->outcome);
    }
    return run;
}
