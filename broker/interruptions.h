/* A signal can end a call before the broker has received it (base/restart.h). The broker cannot
 * prevent that, but it can tell when a program is likely to have got a wrong answer. */
#pragma once

#include "broker/call.h"

/* Serves rt_sigaction for the signals that arrive unasked: those of timers and children. */
int interruptions_note_handler(const Call *call);
/* For each call received. True once: when one was withdrawn that such a handler may have failed. */
bool interruptions_are_suspected(uint64_t id);
