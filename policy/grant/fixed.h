/* A grant that was decided once, and is then the ceiling of many commands: a session's. */
#pragma once

#include "policy/grant/grant.h"

typedef struct FixedGrant {
    Policy policy;          /* with real paths */
    Strings files, trusted; /* as in Ceilings, but absolute; they stay guarded */
    Links links;
    Entries secrets; /* to redact */
} FixedGrant;

FixedGrant fixed_from_grant(const Grant *grant, const char *origin);
cJSON *fixed_json(const FixedGrant *fixed);
/* False, without a message, if it is damaged or holds a key that this version does not know. */
bool fixed_read(const cJSON *json, const char *origin, FixedGrant *fixed);
/* In place of ceilings_load: the request's fixed grant, and then the ceilings that it names. */
bool fixed_load_ceilings(Grant *grant, const Request *request);
