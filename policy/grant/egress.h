/* The flags that set keys of the ceiling's own about the way out. */
#pragma once

#include "policy/grant/grant.h"

/* Records as drops those that a chosen ceiling does not allow. */
void egress_apply_flags(Grant *grant, const Policy *flags);
