/* The back end with namespaces: a root of its own, and Landlock as a second layer. */
#pragma once

#include "monitor/plan/sandbox.h"

extern const Backend backend_namespaces;
