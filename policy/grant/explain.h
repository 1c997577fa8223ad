/* A grant in words and in JSON. */
#pragma once

#include "policy/grant/grant.h"

/* Asked, allowed and granted side by side, then each drop. */
const char *explain_table(const Grant *grant);
/* The grant alone, in a few lines. */
Strings explain_summary(const Grant *grant);
const char *explain_drop(const Drop *drop);

cJSON *explain_grant_json(const Grant *grant);
cJSON *explain_drops_json(const Grant *grant);
