/* What is lost with a session's private home. */
#pragma once

#include "monitor/sessions/record.h"

/* While the holder lives: the top-level names, as `~/NAME`. Warns of those without a leading dot.
 */
Strings leftovers_report(const Session *session);
