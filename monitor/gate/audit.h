/* The gate's log: JSON Lines in the state folder, in two files that take turns. */
#pragma once

#include "base/json.h"

/* Adds the time. The entry must be free of secret values already. */
bool audit_append(cJSON *entry);
/* An array of the entries, oldest first. Lines that cannot be read are counted and passed over. */
cJSON *audit_read(size_t *damaged);
