/* The system-wide settings of package managers, which say where this machine's mirror is. */
#pragma once

#include "policy/grant/grant.h"

/* Whether such a file's text holds a password, a token or a key. */
bool mirrors_hold_password(const char *text);
/* Adds each to the grant's `machine`, or a notice if it holds a password. */
void mirrors_find(Grant *grant);
