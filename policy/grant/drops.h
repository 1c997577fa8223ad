/* Names everything that was asked for and not granted, with the reason. */
#pragma once

#include "policy/grant/grant.h"

void drop(Grant *grant, const Entry *entry, const char *reason);
/* Records what the intersection with the ceiling took away. */
void drop_what_was_clamped(Grant *grant);
