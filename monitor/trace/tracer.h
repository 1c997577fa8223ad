/* --trace and learn. The kernel reports each call that names a path or an address (calls.c), and
 * holds it until it has been noted. Nothing is decided here: every call is then confined as ever.
 *
 * A path is traced back to the host (locate.c) and compared with the grant (files.c), an address
 * likewise (connections.c). Refusals end in advice (advice.c), and uses in a declaration (learn.c).
 */
#pragma once

#include "monitor/trace/state.h"

/* Once the sandbox is ready, and once it has ended. */
void tracer_begin(Tracer *tracer, Supervisor *supervisor, Attempts *denied);
void tracer_finish(Tracer *tracer);
/* Whether every missing argument looked missing to the command (absent.c). */
bool tracer_hid_placeholders(const Tracer *tracer);
