/* Divides the file rules between the command and the broker (broker/files.h). */
#pragma once

#include "monitor/plan/sandbox.h"
#include "policy/grant/brokered.h"

/* What the broker must hold back within these canonical rules. */
BrokeredFiles brokered_files_within(const Grant *grant, Entries rules);
/* The masks in which there may be a program, which Landlock alone must keep from being started. */
Entries brokered_files_hidden_programs(const Sandbox *sandbox);
/* A mask that can also be reached with its name in the other case, or NULL. */
const char *brokered_files_caseless_mask(const Sandbox *sandbox);
/* Once all other steps are planned: adds /tmp and /dev/shm, and puts `files` in the specification.
 */
void brokered_files_plan(Sandbox *sandbox, BrokeredFiles *files);
