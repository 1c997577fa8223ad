/* Asking the person at the terminal. The command's stdin is never touched. */
#pragma once

#include "base/json.h"

/* The controlling terminal if cordon is in its foreground, else -1. */
int prompt_open(void);
/* Words as bash would read them back, byte for byte, with no control character. */
const char *prompt_spell(Strings words);
/* What a request would run and be granted, in a few lines, with control characters escaped. */
const char *prompt_describe(const cJSON *request);
/* Anything but "y" or "yes" is a no. */
bool prompt_ask(int terminal, const cJSON *request);
