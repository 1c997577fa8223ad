/* `explain --can`: what the sandbox would say, without building it. */
#pragma once

#include "policy/grant/grant.h"
#include "policy/grant/judge.h"

/* `question` is OPERATION:PATH or connect:HOST:PORT. Fails if it is neither. */
bool question_answer(const Grant *grant, const char *question, Answer *answer);
