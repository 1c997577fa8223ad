/* The check on an edited SKILL.md. Front matter has too many layouts to foresee, so the result is
 * read back before it is trusted. */
#pragma once

#include "base/buffer.h"
#include "policy/keys/policy.h"

/* Whether `after` declares all that `before` did and beyond that only from `wanted`, and keeps the
 * values of other programs' keys. */
bool verify_edit(const Buffer *before, const Buffer *after, const Policy *wanted);
