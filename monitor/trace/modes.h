/* A traced command's changes of mode and owner: base/mode_calls.h, with the monitor's listener. */
#pragma once

#include "monitor/trace/state.h"

/* Makes or refuses such a call, and returns its result. For any other, LISTENER_CONTINUE. */
int modes_answer(Tracer *tracer, const struct seccomp_notif *call);
