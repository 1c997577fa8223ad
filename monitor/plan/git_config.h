/* The little of the caller's git configuration that a confined git gets. */
#pragma once

#include "monitor/plan/sandbox.h"

#define GIT_SYSTEM_FILE "/etc/gitconfig"

/* Plans a system-level file, which a repository's own settings override as they do outside. */
void plan_git_config(Sandbox *sandbox);
