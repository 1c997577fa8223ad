/* A run that is stored as a job, which `kill` can stop and which keeps its result. */
#pragma once

#include "monitor/run/run.h"

bool run_make_job(Run *run);
/* Once the sandbox is ready: listens for `kill`, and records the job as running. */
bool run_begin_job(Run *run);
bool run_save_job(const Run *run);
