/* A mask is a mount, which the kernel takes away when a program outside replaces its file, as
 * editors and git do. A name that appears later has none. Nothing can prevent either, so they are
 * reported. */
#pragma once

#include "base/stamp.h"
#include "monitor/plan/masks.h"

/* One for each of the rules. */
const Stamp *unmasked_stamp(const Masks *masks);
void unmasked_report(const Grant *grant, const Masks *masks, const Stamp *before, Strings layers);
