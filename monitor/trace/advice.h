/* The end of a traced run: what was refused, and the lines or flags that would grant it. */
#pragma once

#include "monitor/trace/tracer.h"

void advice_say(const Tracer *tracer);
