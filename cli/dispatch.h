/* The table of commands, and the help that it gives. */
#pragma once

#include "base/text.h"

/* Finds the command that `words` name and runs it. */
int commands_dispatch(Strings words);
