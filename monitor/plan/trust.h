/* Makes the command's TLS clients trust the run's authority, beside all that the host trusts. */
#pragma once

#include "monitor/plan/sandbox.h"

/* The host's trusted certificates, as PEM, and nothing else that their file holds. */
bool trust_read_roots(const char **roots);
/* The real paths of Java's key stores, as far as the command sees them. */
Strings trust_java_stores(const Grant *grant);
/* Once the host's files and the scratch folder are in the plan. */
void plan_trust(Sandbox *sandbox);
