#pragma once

#include "monitor/plan/sandbox.h"
#include "policy/grant/brokered.h"

/* Makes up /etc/passwd, from which Java and ssh take the home folder, and the resolver's files. */
void brokered_etc_plan(Sandbox *sandbox, BrokeredFiles *files);
