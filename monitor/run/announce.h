/* What the caller is told of a grant before it is used. */
#pragma once

#include "monitor/run/options.h"

/* Prints warnings, and drops if asked to. Fails if there is a drop and --strict was given. */
bool announce_grant(const Options *options, const Grant *grant, bool with_drops);
