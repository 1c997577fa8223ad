/* A mask is a mount, which the kernel takes away when a program outside replaces its file, as
 * editors and git do. A name that appears later has none. Nothing can prevent either, so they are
 * reported. */
#pragma once

#include "base/stamp.h"
#include "monitor/plan/masks.h"

/* One for each of the rules. A mask in one of the staged `layers` stays, so its stamp is empty. */
const Stamp *unmasked_stamp(const Masks *masks, Strings layers);
void unmasked_report(const Grant *grant, const Masks *masks, const Stamp *before);
