/* Finding what must be held back inside the granted paths. */
#pragma once

#include "launcher/confine/plan.h"

/* Also creates those of cordon's own folders that the command could otherwise create first. */
bool covers_find(const Grant *grant, Covers *covers);
