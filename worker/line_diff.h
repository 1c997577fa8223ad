/* The hunks of a unified diff between two texts. */
#pragma once

#include "base/buffer.h"

void line_diff(const Buffer *before, const Buffer *after, Buffer *out);
