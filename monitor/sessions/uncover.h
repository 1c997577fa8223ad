/* Takes out of the store what hides the user's files though the session has not changed them. */
#pragma once

#include "monitor/sessions/record.h"
#include "monitor/staging/baseline.h"

/* With the turn, and with no command running; the overlays must be mounted anew before the next.
 * Brings the baseline up to date too, and returns what is still in the way. */
Covers uncover_at_rest(const Session *session, int store, int root, Baseline *baseline);
/* The paths at which those hide something, sorted. */
Strings uncover_hidden(Covers covers);

/* The upper folder's entry for a path, below the store; NULL outside the layers. */
const char *uncover_source(const Session *session, const char *path);
/* Makes a replaced folder one that is merged with the user's, with a mark for each deleted name. */
bool uncover_folder(const Session *session, int store, const Replaced *folder);
