/* A traced command's changes of mode and owner: base/mode_calls.h, with the monitor's listener. */
#pragma once

#include "monitor/trace/state.h"

/* Whether the call is one of those. It is then made or refused, and must not continue. */
bool modes_answer(Tracer *tracer, const struct seccomp_notif *call,
                  struct seccomp_notif_resp *answer);
