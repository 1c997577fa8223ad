/* What this host can hold of a grant. */
#pragma once

#include "monitor/plan/sandbox.h"

/* Fails if the sandbox cannot tell some path's operations from the others. */
bool strength_check_operations(const Sandbox *sandbox);
/* Names the first write grant that root could write outside, but its command cannot. */
void strength_warn_of_foreign_folder(const Sandbox *sandbox);
/* Lists something as unenforced. `weakness` says what follows for this grant, or is NULL. */
void strength_note(Sandbox *sandbox, const char *name, const char *weakness);
