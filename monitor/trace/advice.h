/* The end of a traced run: what was refused, and the lines or flags that would grant it. */
#pragma once

#include "monitor/trace/state.h"

void advice_say(const Tracer *tracer);
