/* Programs that start another, such as env and `sh -c`. Nothing here looks at the disk. */
#pragma once

#include "policy/sources/invocation.h"

enum { WRAPPERS_MAX = 16 };

/* Takes one wrapper off. If there is none, or it is unclear what it starts, nothing changes. */
bool wrapper_peel(Invocation *call);
