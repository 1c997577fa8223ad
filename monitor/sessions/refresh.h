/* Brings a session's view up to date while commands are using it. */
#pragma once

#include "monitor/sessions/record.h"
#include "monitor/staging/baseline.h"

/* In the holder's mount namespace, with the turn. Updates the baseline too. `stale` gets the paths
 * at which the user's latest version cannot be shown until a running command has ended. */
bool refresh_view(const Session *session, int store, int root, Baseline *baseline, Strings *stale);
