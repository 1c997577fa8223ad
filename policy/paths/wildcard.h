/* Matching one name against a pattern by UTF-8 character, whatever the locale. */
#pragma once

#include <stdbool.h>

enum { WILDCARD_MAX_LETTERS = 63 };

/* Whether the pattern has at most that many different characters beyond ASCII. */
bool wildcard_fits(const char *pattern);
/* As fnmatch, for a pattern that fits. A byte that is not UTF-8 counts as a character. */
bool wildcard_matches(const char *pattern, const char *name);
