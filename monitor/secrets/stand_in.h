/* What the command gets in place of a hidden secret. */
#pragma once

#include "policy/grant/hidden.h"

/* Text of the same length and alphabet, for the value of one of `secrets`. It depends on that shape
 * and on the first variable that holds the value, so it is the same in every run and tells nothing
 * more. */
const char *stand_in_of(HiddenSecrets secrets, const char *value);
/* Without the white space that a value read from a file often ends in; NULL if it is unset. */
const char *stand_in_value(const HiddenSecret *secret);
/* Fails for a value that no header could carry. */
bool stand_in_check(const Grant *grant);
/* The texts, with every hidden value replaced. */
Strings stand_in_apply(const Grant *grant, Strings texts);
/* The same for NAME=VALUE words. Warns of other variables that held a value. */
Strings stand_in_apply_to_environment(const Grant *grant, Strings environment);
