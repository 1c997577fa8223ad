/* Commands that share the session's network share the holder's relay. It cannot tell them apart, so
 * each gets all that was refused while it ran. */
#pragma once

#include "monitor/sessions/record.h"
#include "monitor/supervise/attempts.h"

/* In the holder: sends whatever is added to `denied` to the session's log instead. */
bool refusals_divert(const Session *session, Attempts *denied);
/* Where the log ends now. */
off_t refusals_mark(const Session *session);
void refusals_read(const Session *session, off_t mark, Attempts *denied);
