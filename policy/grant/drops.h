/* Names everything that was asked for and not granted, with the reason. */
#pragma once

#include "policy/grant/grant.h"

void drop(Grant *grant, const Entry *entry, const char *reason);
/* What to do so that a real path can be read: a flag only if it would not be dropped. */
const char *drop_remedy_for_reading(const Grant *grant, const char *path);
/* Records what the intersection with the ceiling took away. */
void drop_what_was_clamped(Grant *grant);
