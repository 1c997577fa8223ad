/* The pattern of fs grep: a POSIX extended regular expression, plus \d and \D. */
#pragma once

#include <regex.h>

#include "monitor/tools/tools.h"

/* On success the caller owes a regfree. */
bool pattern_compile(const ToolRequest *request, regex_t *compiled);
