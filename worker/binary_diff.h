/* git's patch format for files that are not text. */
#pragma once

#include "base/buffer.h"

/* The name that git gives these contents, or all zeros for NULL. git checks it before applying. */
const char *binary_diff_name(const Buffer *contents);
/* The new contents, whole. */
void binary_diff_literal(const Buffer *contents, Buffer *out);
