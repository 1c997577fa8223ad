/* The calls that take a path. Each has one of three fates:
 * - The broker makes it (broker/acts.h): a change in a folder with something held back, or the open
 *   of a new terminal, for which the command has no Landlock right; and, where something is hidden
 *   that its rules let it read, every open that could read.
 * - The caller makes it again (broker/rewrite.h), with the real name of something in /tmp.
 * - It continues.
 * The last two are judged by the command's own rules, which are right whatever its memory then
 * holds. Whether an open could read is decided by registers, which no other thread can change. */
#pragma once

#include "broker/call.h"
#include "ipc/spec.h"

bool files_begin(const SandboxSpec *spec);
/* First, for every call: reads its paths, and does nothing that a signal could interrupt. True if
 * their text shows that it can continue, as most do. */
bool files_glance(const Call *call, int number);
/* Then, if need be. -ENOSYS if `number` is not one of them. */
int files_handle(const Call *call, int number);
