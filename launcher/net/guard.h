/* The private-address guard: a granted name may not lead to the inside. */
#pragma once

#include "launcher/net/endpoint.h"

/* NULL if the endpoint may be dialled under this ceiling, and otherwise what kind of address it is.
 * A port of 0 stands for any. */
const char *guard_refusal(const Policy *ceiling, Endpoint endpoint);
