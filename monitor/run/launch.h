/* From what a run needs to a sandbox, by the strongest back end that the host allows. */
#pragma once

#include "monitor/run/run.h"

/* Sets `symptom` if it is the host that refuses. */
typedef bool Launcher(Run *run, const Backend *backend, HostSymptom *symptom);

/* Returns once the sandbox is ready. */
Launcher launch_sandbox;
/* Tries each back end, and says what the chosen one does not hold. */
bool launch_by(Run *run, Launcher *launcher);
