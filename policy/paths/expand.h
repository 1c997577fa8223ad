/* A shell's patterns. */
#pragma once

#include "base/text.h"

/* The absolute paths that `pattern` matches, from `folder` if it is relative. */
Strings pattern_expand(const char *folder, const char *pattern);
