/* One POSIX extended regular expression, matched by TRE in time linear in the text. It has a file
 * of its own because TRE's header and the C library's define the same names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Takes a pattern that regcomp accepts. False for what TRE cannot do, such as a back-reference. */
bool linear_regex_compile(const char *pattern, bool ignores_case);
/* Where the first match starts, or -1. It overwrites bytes that are not UTF-8. */
long linear_regex_find(char *line, size_t length, bool is_cut);
