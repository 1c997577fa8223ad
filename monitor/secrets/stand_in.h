/* What the command gets in place of a hidden secret. */
#pragma once

#include "policy/grant/hidden.h"

/* Text of the same length and alphabet. It depends on `seed` and on that shape alone, so it is the
 * same in every run and tells nothing more about the value. */
const char *stand_in_make(const char *seed, const char *value);
/* Without the white space that a value read from a file often ends in; NULL if it is unset. */
const char *stand_in_value(const HiddenSecret *secret);
/* Fails for a value that no header could carry. */
bool stand_in_check(const Grant *grant);
/* The texts, with every hidden value replaced. */
Strings stand_in_apply(const Grant *grant, Strings texts);
