/* The toolchains that the caller's PATH selects, by profiles/toolchains.list. */
#pragma once

#include "policy/grant/grant.h"

/* Fills in the grant's `machine`. Fails only if a ceiling names an unknown toolchain. */
bool toolchains_find(Grant *grant);
