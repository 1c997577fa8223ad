/* The mount that takes a layer's writes. */
#pragma once

#include "sandbox/confinement.h"

/* `folder` is the layer's own in the store. Returns a detached mount, or -1 with errno set. */
int overlay_make(const MountStep *step, int folder);
