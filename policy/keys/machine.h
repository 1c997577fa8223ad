/* The kinds of key that name something on the caller's machine: toolchains and a kept home. */
#pragma once

#include "policy/keys/key.h"

#define TOOLCHAINS_AUTO "auto"

extern const Kind kind_toolchains, kind_home;
