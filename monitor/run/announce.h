#pragma once

#include "cli/options.h"

/* Prints warnings and drops. Fails if there is a drop and --strict was given. */
bool announce_grant(const Options *options, const Grant *grant);
