/* The program that the operator names, also behind wrappers, with what it needs to start. */
#pragma once

#include "policy/grant/grant.h"

/* Adds them to the grant's `machine`, under `toolchains: auto`. */
void installation_find(Grant *grant);
