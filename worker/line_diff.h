/* The hunks of a unified diff between two texts. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* Counts its work off `steps`. False if they do not suffice, or the texts have too many lines. */
bool line_diff(const Buffer *before, const Buffer *after, int64_t *steps, Buffer *out);
/* Takes `cost` off `steps`, unless they do not suffice. */
bool line_diff_spend(int64_t *steps, size_t cost);
