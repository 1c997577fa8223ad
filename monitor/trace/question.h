/* `explain --can`: what the walls would say, without raising them. */
#pragma once

#include "policy/grant/grant.h"

/* `question` is OPERATION:PATH or connect:HOST:PORT. Fails if it is neither. */
bool question_answer(const Grant *grant, const char *question, Answer *answer);
