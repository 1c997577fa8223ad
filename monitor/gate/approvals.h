/* Requests that wait for the operator: a file each, in approvals/ of the state folder. */
#pragma once

#include "base/json.h"

/* How long a request waits, and then how long its approval waits to be used. */
enum { APPROVAL_LIFETIME_MS = 3600000 };

/* `request` describes the run, and its "identity" must be equal for an approval to count. Uses up a
 * matching approval; failing that, and if `may_wait`, leaves the request pending. Sets `id` if it
 * did either. */
bool approvals_claim(const cJSON *request, bool may_wait, const char **id, bool *is_approved);
/* Returns the request. */
cJSON *approvals_grant(const char *id);
/* An array of those that have not expired. */
cJSON *approvals_list(void);
