/* The private-address guard: a granted name may not lead to the inside. */
#pragma once

#include "monitor/net/endpoint.h"
#include "policy/grant/grant.h"

/* NULL if the endpoint may be dialled under this grant, and otherwise what kind of address it is.
 */
const char *private_address_class(const Grant *grant, Endpoint endpoint);
