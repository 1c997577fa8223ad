/* Changes of mode, owner, time and attribute, which Landlock does not judge. The broker opens the
 * file, judges where it really lies, and changes that very file. None of these calls continues. */
#pragma once

#include "broker/call.h"

/* -ENOSYS if `number` is not one of them. */
int metadata_change(const Call *call, int number);
