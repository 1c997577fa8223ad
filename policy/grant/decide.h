/* From the command line, the ceilings and the declaration to the grant. */
#pragma once

#include "policy/grant/grant.h"

/* NULL if a policy cannot be read. */
const Grant *grant_decide(const Request *request);
