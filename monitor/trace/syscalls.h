/* The system calls that a traced command is refused. */
#pragma once

#include "monitor/trace/state.h"

/* The errno that the call must fail with, or 0. A refusal is noted. */
int syscalls_judge(Tracer *tracer, const struct seccomp_data *call);
