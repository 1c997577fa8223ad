/* This process's command line, which anyone can read in /proc. */
#pragma once

#include "base/text.h"

/* Returns a copy of the arguments to use in their place. */
Strings arguments_adopt(int count, char **arguments);
/* Blanks the originals. */
void arguments_erase(void);
