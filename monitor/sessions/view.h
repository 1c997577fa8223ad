/* The files as a staged session sees them: in the holder's mount namespace, an overlay covers each
 * layer at its own path. A command's monitor works in there as if its writes were direct. */
#pragma once

#include "monitor/sessions/record.h"

/* In that namespace, with the turn. Afterwards, what the session has not changed shows as the user
 * has it now. `root` is the host's. Edits count from `began_ns`. */
bool view_prepare(const Session *session, int root, bool is_alone, int64_t *began_ns);
/* With the turn, after a command. */
void view_note_changes(const Session *session, int root);
