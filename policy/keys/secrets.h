/* The `secrets` key: names, which a ceiling maps to a variable and to terms of use. */
#pragma once

#include "policy/keys/key.h"

extern const Kind kind_secrets;
