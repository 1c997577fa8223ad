/* `explain --can`: what the sandbox would say, without building it. */
#pragma once

#include "monitor/plan/sandbox.h"
#include "policy/grant/judge.h"

/* `question` is OPERATION:PATH or connect:HOST:PORT. Fails if it is neither. */
/* `sandbox` is NULL if the run would be refused. */
bool question_answer(const Grant *grant, const Sandbox *sandbox, const char *question,
                     Answer *answer);
